#!/bin/bash
# The exit message names the snapshots, and the report on one starts with the slow call.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_TRIGGER='handle>190ms' FXTPROF_SNAPSHOT_INTERVAL=0

instrumented server "$PROGRAMS/annotations/slow_request.c"
for mode in circular streaming; do
    FXTPROF_MODE=$mode traced $mode.fxt ./server 2>messages
    assert_match "the exit message" "took 2 snapshots: \S*$mode.1.fxt, \S*$mode.2.fxt; see" "$(<messages)"
    # The second snapshot has both slow calls, and is about the second alone.
    start=$(fxtprof report $mode.2.fxt | sed '/^Run  /,$d')
    assert_match "the slow call" '^Slow +handle took [0-9.]+ m?s on thread [0-9]+, over its limit of 190 ms' "$start"
    assert_match "its callees" ' 1  compute +slow_request.c.* 1  parse ' "$start"
    assert_match "its wait" $'waiting in\n.* 1  usleep' "$start"
    rows=$(columns 1 report $mode.2.fxt --by cpu 2>/dev/null)
    [[ -z $rows ]] ||
        assert_match "its samples" $'sampled in +source\n[^\n]*  compute ' "$start"
done
assert_match "the final trace" '^Run ' "$(fxtprof report streaming.fxt)"
assert_match "a snapshot from a pipe" '^Run .*taken for handle' "$(fxtprof report - <streaming.1.fxt)"
FXTPROF_QUIET=1 traced quiet.fxt ./server 2>messages
assert_equal "the quiet exit message" "" "$(<messages)"

FXTPROF_MODE=circular FXTPROF_BUFFER=32KiB traced wrapped.fxt ./server 10000 2>messages
report=$(fxtprof report wrapped.2.fxt)
assert_match "a call longer than its ring" '^Slow .*known only for its last' "$report"
[[ $report != *"runnable time is unknown"* ]] || skip_rest kernel "a wait before the window: no scheduling"
waited=$(columns 19 report wrapped.2.fxt --match handle 2>/dev/null)
assert_measured "ms that it waited before the window" 190 20000 $((waited / 1000000))
