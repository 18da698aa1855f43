#!/bin/bash
# An allocator in the executable that leaves malloc alone, and whose callers count on its registers.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"
need_patching

protection=-mbranch-protection=pac-ret+leaf
if is_x86_64; then protection=-fcf-protection; fi

for flag in -O2 $protection; do
    uninstrumented program "$PROGRAMS/heap/prefixed_allocator.c" "$flag"
    assert_succeeds run.fxt ./program
    assert_match "without PATCH" "linked into program was not followed" "$(fxtprof report run.fxt)"
    FXTPROF_PATCH=auto FXTPROF_MUTE_CALLS=100 assert_succeeds run.fxt ./program
    assert_equal "its figures, whatever is muted" "churn 200001 3200032 32 1" "$(heap_of run.fxt churn)"
    FXTPROF_PATCH=je_malloc FXTPROF_HEAP_SAMPLE=4KiB assert_succeeds run.fxt ./program
    assert_equal "its calls" 200001 "$(calls_of run.fxt je_malloc)"
    assert_between "its estimate" 2500000 3900000 "$(heap_of run.fxt churn | cut -d' ' -f3)"
done

uninstrumented namesakes.o "$PROGRAMS/heap/namesakes.c" -DLIBRARY -c -falign-functions=32
uninstrumented namesakes "$PROGRAMS/heap/namesakes.c" namesakes.o
FXTPROF_PATCH=auto assert_succeeds run.fxt ./namesakes
assert_equal "functions that only have an allocator's names" "main 2 30 0 0" "$(heap_of run.fxt main)"

# The runtime's own allocations must not reach it.
instrumented own_malloc "$PROGRAMS/heap/own_malloc.c" -fno-builtin -fno-inline -falign-functions=32
FXTPROF_PATCH=auto assert_succeeds run.fxt ./own_malloc
assert_equal "a malloc with the compiler's hooks" "main 10 1000 1000 10" "$(heap_of run.fxt main)"
assert_equal "its calls, with stdio's" 11 "$(calls_of run.fxt malloc)"

uninstrumented inlined "$PROGRAMS/heap/own_malloc.c" "$PROGRAMS/padding.s" -falign-functions=32
FXTPROF_PATCH=auto assert_succeeds run.fxt ./inlined
assert_match "one that is inlined" "missed: the compiler has inlined" "$(fxtprof report run.fxt | tr -s ' \n' ' ')"
