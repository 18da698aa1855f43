# shellcheck shell=bash
# The allocator's hooks in a program that was not recompiled: with every stack, and with samples.
build heap heap.c

contender native 'env ./heap-native 3000000'
contender fxtprof 'traced ./heap-native 3000000'
contender sampled 'traced FXTPROF_HEAP_SAMPLE=512KiB ./heap-native 3000000'
contender heaptrack 'heaptrack -o out/heaptrack ./heap-native 3000000'
race
faster_than 'heap 3000000' fxtprof heaptrack 2.2
at_most 'heap 3000000, HEAP_SAMPLE=512KiB' sampled native 1.5
