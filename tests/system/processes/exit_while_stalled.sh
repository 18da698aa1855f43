#!/bin/bash
# A program may exit while one of its threads waits for the manager to empty its buffer. The event
# that the thread was writing comes after the end of the trace, so no loss is reported.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

instrumented waiting "$PROGRAMS/processes/exit_while_stalled.c"
start_waiting run.fxt 0
kill -STOP "$MANAGER"
at_exit "kill -CONT $MANAGER 2>/dev/null"
exec {WAITING_INPUT}>&-
wait_until grep -q released waiting.out
kill -CONT "$MANAGER"
wait "$WAITING_JOB"

fxtprof check run.fxt || fail "the trace reports a loss: $(<traced.err)"
calls=$(calls_of run.fxt work)
assert_between "calls before the stall" 1000 1000000 "$calls"
