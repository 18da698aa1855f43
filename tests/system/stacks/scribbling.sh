#!/bin/bash
# Stray stores into the shared memory harm neither the program nor the manager, and are reported.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

export FXTPROF_BUFFER=64KiB

check_damage() {
    assert_unharmed run.fxt ./scribbling "$@"
    assert_equal "status and output" "0 done" "$STATUS $OUTPUT"
    assert_match "exit message" "events were lost: the program overwrote" "$MESSAGES"
    assert_status 1 fxtprof check run.fxt >check.out 2>&1
    assert_match "fxtprof check" "overwrote" "$(<check.out)"
}

check() {
    check_damage events $((++seed))
    assert_between "calls that survive" 70000 79999 "$(calls_of run.fxt leaf)"
    check_damage everything "$seed"
    if is_last_cell; then
        need_perfetto
        assert_opens run.fxt
    fi
}
seed=${SEED:-0}
across_matrix check stacks/scribbling.c
