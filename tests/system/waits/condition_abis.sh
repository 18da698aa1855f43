#!/bin/bash
# A program gets the condition variables of the ABI that it was linked with.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

check() {
    assert_succeeds run.fxt ./condition_abis
    assert_equal "waits" \
        "$(sorted "condition pthread_cond_wait await main" "condition pthread_cond_timedwait timed_await main")" \
        "$(waits_in run.fxt lock call waiter holder)"
    assert_paths run.fxt "main 1" "main>start_sleeper 2" "main>join_sleeper 2" "await 1" "timed_await 1"
}

across_matrix check waits/condition_abis.c
assert_equal "a clock in the new ABI" 0 "$OUTPUT"
across_matrix check waits/condition_abis.c -DOLD_ABI
if runs_on_x86_64 "the old ABI"; then assert_equal "a clock in the old ABI" 22 "$OUTPUT"; fi
