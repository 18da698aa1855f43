#!/bin/bash
# The manager is invisible, and tracing needs no descriptor, folder, privilege or environment.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

carried_on() {
    assert_profile "$1.fxt" "main 1" "main>$1 1" "main>$1>work 40000" "work 20000"
}

assert_files_untouched() {
    assert_equal "the program's files" file0file1file2file3file4file5file6file7 "$(cat file?)"
}

check_confinement() {
    assert_unharmed allow_list.fxt ./surroundings allow_list
    assert_equal "output under a filter" confined "$OUTPUT"
    assert_loss allow_list.fxt "traced only until they installed a seccomp filter"
    assert_match "calls before the filter" $'main>allow_list>work 20000\n' \
        "$(profile_paths allow_list.fxt)"
    assert_unharmed strict.fxt ./surroundings strict
    assert_profile strict.fxt "main 1" "main>strict 1" "main>strict>work 20000"
}

check() {
    local part
    for part in children moving; do
        assert_succeeds "$part.fxt" ./surroundings "$part"
        carried_on "$part"
    done
    launch descriptors.fxt ./surroundings descriptors 2>traced.err
    carried_on descriptors
    assert_files_untouched
    assert_match "message once standard error is closed" "wrote descriptors.fxt" "$(<traced.err)"

    launch closed.fxt ./surroundings born_without_descriptors <&- >&- 2>&-
    assert_equal "calls without standard descriptors" 60000 "$(calls_of closed.fxt work)"
    assert_files_untouched
    check_confinement
}

mkfifo gate
across_matrix check processes/surroundings.c
need_perfetto
assert_opens allow_list.fxt

# Under `record` and `timeout` others hold the pipe too, so this is for the preload alone.
timeout 20 bash -c "FXTPROF_OUTPUT=pipeline.fxt LD_PRELOAD=$LIBRARY ./surroundings pipeline 2>&1 |
    { cat && echo >gate; }"
carried_on pipeline

# ls closes its standard error before it exits.
assert_match "message through a pipe" "wrote ls.fxt" "$(traced ls.fxt ls / 2>&1)"

if can_unshare "a program that is pid 1" --pid --mount-proc --fork true; then
    timeout 20 unshare --user --map-root-user --pid --mount-proc --fork \
        env FXTPROF_OUTPUT=children.fxt LD_PRELOAD="$LIBRARY" ./surroundings children
    carried_on children
fi
