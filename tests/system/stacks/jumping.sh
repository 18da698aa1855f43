#!/bin/bash
# Calls that a longjmp, pthread_exit or a cancellation skips end there.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

check() {
    assert_succeeds run.fxt ./jumping
    assert_equal output "60 cleanups" "$OUTPUT"
    assert_paths run.fxt "main 1" "main>after 1" "main>jumps 1" "main>jumps>after 10000" \
        "main>jumps>inlined 10000" "main>jumps>inlined>skipped 10000" \
        "main>jumps>inlined>skipped>jump 10000" \
        "thread 20" "thread>clean_up 20" "thread>guarded 20" "thread>guarded>clean_up 20" \
        "thread>guarded>stop 20" "destroy 20"
}
across_matrix check stacks/jumping.c
end_if_emulated "cleanup handlers that the unwinder runs"

# Cleanup handlers are then run by the unwinder, and not by a jump.
COMPILER=gcc LAUNCHER=preload
instrumented jumping "$PROGRAMS/stacks/jumping.c" -fexceptions
check
