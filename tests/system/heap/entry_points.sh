#!/bin/bash
# The allocators' own functions, in a library and in the executable.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"

uninstrumented optional "$PROGRAMS/heap/optional_functions.c"
uninstrumented libsized.so "$PROGRAMS/heap/optional_functions.c" -DSIZED_FREE -shared -fPIC
uninstrumented sized "$PROGRAMS/heap/optional_functions.c" "$PWD/libsized.so"
for program in optional sized; do
    assert_equal "what $program finds" "$(./$program)" "$(launch run.fxt ./$program 2>messages)"
    assert_equal "its figures" $'sized 1 100 0 0\nby_handle 1 200 0 0' "$(heap_of run.fxt sized by_handle)"
done

uninstrumented libnamesakes.so "$PROGRAMS/heap/namesakes.c" -DLIBRARY -shared -fPIC
uninstrumented namesakes "$PROGRAMS/heap/namesakes.c" "$PWD/libnamesakes.so"
assert_succeeds run.fxt ./namesakes
assert_equal "functions that only have an allocator's names" "main 2 30 0 0" "$(heap_of run.fxt main)"

FIGURES="balanced 6 2100 0 0
leaky 1 1000 1000 1
by_name 1 10 0 0"

# follows WHAT: the figures of ./program.
follows() {
    assert_succeeds run.fxt ./program
    assert_equal "$1" "$FIGURES" "$(heap_of run.fxt balanced leaky by_name)"
    assert_match "no other leak" " 1000 1$" "$(heap_totals run.fxt)"
    assert_no_match "no doubt" "missed|not followed" "$(fxtprof report run.fxt --by heap)"
}

for allocator in JEMALLOC:jemalloc TCMALLOC:tcmalloc_minimal MIMALLOC:mimalloc; do
    name=${allocator#*:}
    library=$(gcc -print-file-name="lib$name.so")
    [[ -f $library ]] || skip package "the headers of $name are not installed"
    build=(uninstrumented program "$PROGRAMS/heap/entry_points.c" -fno-builtin "-D${allocator%:*}")
    for linking in -Wl,-z,lazy "-fno-plt -Wl,-z,relro,-z,now" "-fno-pie -no-pie"; do
        read -ra flags <<<"$linking"
        "${build[@]}" "${flags[@]}" "-l$name"
        follows "$name, with $linking"
    done
    [[ $name != tcmalloc* ]] || continue
    assert_succeeds run.fxt ./program in-bulk
    assert_match "blocks of $name that go all at once" "frees may have been missed" "$(fxtprof report run.fxt --by heap)"
done

echo "== in the executable" >&2
need_patching
for allocator in JEMALLOC:jemalloc_pic TCMALLOC:tcmalloc_minimal; do
    uninstrumented program "$PROGRAMS/heap/entry_points.c" -fno-builtin "-D${allocator%:*}" \
        "-l:lib${allocator#*:}.a" -lstdc++ -lm
    assert_succeeds run.fxt ./program
    assert_match "what to do" "no heap profile.*-P auto" "$(fxtprof report run.fxt --by heap | tr -s ' \n' ' ')"
    FXTPROF_PATCH=main follows "${allocator#*:}, with another function patched"
    FXTPROF_PATCH=auto follows "${allocator#*:}, with all of them"
done
strip program
FXTPROF_PATCH=auto assert_succeeds run.fxt ./program
assert_match "a stripped one" "missed: program is stripped" "$(fxtprof report run.fxt | tr -s ' \n' ' ')"

uninstrumented program "$PROGRAMS/heap/new_delete.cpp" -l:libtcmalloc_minimal.a
FXTPROF_PATCH=auto assert_succeeds run.fxt ./program
assert_equal "C++" $'balanced 5 1968 0 0\nleaky 2 556 556 2' "$(heap_of run.fxt balanced leaky)"
