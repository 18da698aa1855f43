#!/bin/bash
# Other allocators, behind the library and before it; C++; sanitizers; and valgrind as the judge.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"
need valgrind clang jq

CXX_FIGURES="balanced 5 1968 0 0
leaky 2 556 556 2"

uninstrumented new_delete "$PROGRAMS/heap/new_delete.cpp"
uninstrumented allocations "$PROGRAMS/heap/allocations.c" -w
assert_succeeds run.fxt ./new_delete
assert_equal "C++" "$CXX_FIGURES" "$(heap_of run.fxt balanced leaky)"
assert_match "its runtime leaks nothing" " 556 2$" "$(heap_totals run.fxt)"

uninstrumented static "$PROGRAMS/heap/new_delete.cpp" -static-libstdc++
strip static -o stripped
for program in static stripped; do
    assert_succeeds run.fxt ./$program
    assert_match "nor does a $program one" " 556 2$" "$(heap_totals run.fxt)"
done

uninstrumented host "$PROGRAMS/heap/plugin_host.c"
uninstrumented plugin.so "$PROGRAMS/heap/new_delete.cpp" -shared -fPIC
assert_succeeds run.fxt ./host ./plugin.so
assert_equal "a C++ plug-in of a C program" "$CXX_FIGURES" "$(heap_of run.fxt balanced leaky)"

instrumented new_delete-instrumented "$PROGRAMS/heap/new_delete.cpp"
assert_succeeds run.fxt ./new_delete-instrumented
assert_equal "instrumented C++" "$CXX_FIGURES" "$(heap_of run.fxt balanced leaky)"

# preloading LIBRARIES COMMAND...: its output and status.
preloading() {
    timeout -k 5 60 env FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$1" "${@:2}" 2>messages || echo "status $?"
}

for name in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
    allocator=$(gcc -print-file-name=$name)
    [[ -f $allocator ]] || skip package "$name is not installed"
    # Debian's mimalloc is built as C, and aborts where it ought to throw.
    [[ $name != libmimalloc* ]] || export NO_REFUSAL=1

    expected=$(preloading "$allocator" ./new_delete)
    assert_equal "C++ over $name" "$expected" "$(preloading "$LIBRARY $allocator" ./new_delete)"
    assert_equal "its figures" "$CXX_FIGURES" "$(heap_of run.fxt balanced leaky)"

    expected=$(preloading "$allocator" ./allocations)
    assert_equal "C over $name" "$expected" "$(preloading "$LIBRARY $allocator" ./allocations)"
    assert_equal "its figures" "whole_family 8 11111111 10000000 1
pass_around 80000 3200000 0 0" "$(heap_of run.fxt whole_family pass_around)"

    assert_equal "$name first" "$expected" "$(preloading "$allocator $LIBRARY" ./allocations)"
    assert_match "what to do" "put libfxtprof.so before it in LD_PRELOAD" "$(<messages)"
    assert_equal "no false figures" "0 0 0 0" "$(heap_totals run.fxt)"
done

# The processor may read the cycle counter early, and so stamp a free before another thread's
# allocation of that block. An address that is used again would hide the false leak.
uninstrumented no_reuse.so "$PROGRAMS/heap/no_reuse.c" -shared -fPIC -fno-builtin
uninstrumented handoff "$PROGRAMS/heap/handoff.c"
for _ in 1 2 3; do
    assert_equal "blocks that change threads" "" "$(preloading "$LIBRARY $PWD/no_reuse.so" ./handoff)"
    assert_equal "their figures" "hand_off 1200000 48000000 0 0" "$(heap_of run.fxt hand_off)"
done

instrumented own_malloc "$PROGRAMS/heap/own_malloc.c" -fno-builtin
assert_succeeds run.fxt ./own_malloc
assert_equal "calls of the program's own malloc, with stdio's" 11 "$(calls_of run.fxt malloc)"
assert_match "why there is no heap" "a malloc of its own" "$(fxtprof report run.fxt --by heap)"

need clang
for COMPILER in gcc clang; do
    for sanitizer in address thread; do
        echo "== $COMPILER -fsanitize=$sanitizer" >&2
        instrumented sanitized "$WORKLOADS/heap.c" -fsanitize=$sanitizer
        ASAN_OPTIONS=detect_leaks=0 assert_succeeds run.fxt setarch -R ./sanitized 1000
        assert_equal "calls under $sanitizer" 100 "$(calls_of run.fxt leak)"
        [[ $COMPILER == clang ]] || assert_equal "its heap" "leak 100 100000 100000 100" "$(heap_of run.fxt leak)"
    done
done

# agrees_with_valgrind COMMAND...
agrees_with_valgrind() {
    local expected
    expected=$(valgrind "$@" 2>&1 >/dev/null | tr -d , | awk '
        /in use at exit/ { leaked = $6 " " $9 }
        /total heap usage/ { print $5, $9, leaked }')
    launch run.fxt "$@" >/dev/null 2>messages
    assert_equal "allocations, bytes and leaks of $*" "$expected" "$(heap_totals run.fxt)"
}
export LC_ALL=C
seq 2000 >numbers
agrees_with_valgrind jq -s 'map({id: ., text: tostring}) | group_by(.id % 7) | length' numbers
agrees_with_valgrind sed -E 's/([0-9])([0-9])/\2\1/g' numbers
