# shellcheck shell=bash
# The allocator's hooks in a program that was not recompiled: with every stack, and with samples.
build heap heap.c

for work in 'heap-native 3000000' 'heap-native 3000000 4'; do
    name=${work/-native/}
    [[ $name != *' 4' ]] || name="${name% 4}, in 4 threads"
    contender native "env ./$work"
    contender fxtprof "traced ./$work"
    contender sampled "traced FXTPROF_HEAP_SAMPLE=512KiB ./$work"
    contender heaptrack "heaptrack -o out/heaptrack ./$work"
    race
    faster_than "$name" fxtprof heaptrack 4
    times_of "$name" fxtprof native
    at_most "$name, HEAP_SAMPLE=512KiB" sampled native 1.5
done
