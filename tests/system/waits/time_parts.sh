#!/bin/bash
# Functions and threads that compute, wait and are preempted for the same time are told apart.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need jq

instrumented time_parts "$PROGRAMS/waits/time_parts.c"
plain scheduled "$PROGRAMS/waits/scheduled.c"

# ms TRACE FUNCTION PART
ms() {
    fxtprof report "$1" --by function --format json |
        jq ".rows[] | select(.function == \"$2\") | .$3_ns / 1e6 | floor"
}

# threads_ms TRACE PART: of all threads together.
threads_ms() {
    fxtprof report "$1" --by thread --format json | jq "[.rows[].$2_ns] | add / 1e6 | floor"
}

# assert_spends TRACE FUNCTION PART OTHER_PART: most of its 100 ms went to one, and little to the other.
assert_spends() {
    assert_measured "$3 ms of $2 in $1" 70 20000 "$(ms "$1" "$2" "$3")"
    assert_measured "$4 ms of $2 in $1" 0 25 "$(ms "$1" "$2" "$4")"
}

assert_hooked_waits() {
    for function in sleeps locks reads; do assert_spends "$1" $function waiting running; done
    assert_spends "$1" computes running waiting
    assert_measured "ms on locks in $1" 70 20000 "$(threads_ms "$1" lock)"
    assert_measured "ms in I/O in $1" 70 20000 "$(threads_ms "$1" io)"
    assert_measured "idle ms in $1" 450 20000 "$(threads_ms "$1" idle)"
    assert_equal "functions whose parts do not add up in $1" 0 "$(fxtprof report "$1" --format json |
        jq '[.rows[] | select(.running_ns + .waiting_ns + .runnable_ns != .self_ns)] | length')"
}

./scheduled refused fxtprof record -o refused.fxt ./time_parts
assert_hooked_waits refused.fxt
assert_equal "runnable ms without scheduling" 0 "$(threads_ms refused.fxt runnable)"
assert_match "the caveat" "runnable time is unknown" "$(fxtprof report refused.fxt --by function)"

refusal=$(./scheduled probe) || skip_rest kernel "runnable time: perf_event_open: $refusal"

# The profile does not depend on the timeline's room for context switches.
FXTPROF_BUDGET=10 launch small.fxt ./time_parts
assert_spends small.fxt is_preempted runnable running

for mode in streaming circular; do
    FXTPROF_MODE=$mode launch $mode.fxt ./time_parts
    assert_hooked_waits $mode.fxt
    assert_spends $mode.fxt sleeps_unhooked waiting running
    assert_spends $mode.fxt is_preempted runnable running
    assert_spends $mode.fxt is_preempted runnable waiting
done
assert_no_match "the caveat" "is unknown" "$(fxtprof report streaming.fxt --by function)"

# The timeline has room for 80 of these switches, and a thread has more than the manager keeps.
FXTPROF_BUDGET=1000 FXTPROF_MUTE=off launch turns.fxt ./time_parts 70000
waited=$(ms turns.fxt awaits_turn waiting)
assert_measured "ms of waiting for a turn" 280 60000 "$waited"
assert_measured "ms of waiting charged to the work" 0 $((waited / 10)) "$(ms turns.fxt works waiting)"

if ! is_patched; then
    plain no_calls "$PROGRAMS/waits/time_parts.c"
    launch no_calls.fxt ./no_calls
    for part in running runnable lock io idle; do
        assert_measured "$part ms without calls" 70 20000 "$(threads_ms no_calls.fxt $part)"
    done
fi

# With so small a buffer, a program that has no calls keeps waiting for the manager.
if ! is_patched; then
    plain io_targets "$PROGRAMS/waits/io_targets.c"
    FXTPROF_BUFFER=32KiB launch stalled.fxt ./io_targets file
    report=$(fxtprof report stalled.fxt)
    assert_match "waits for the manager outside calls" "% waiting for fxtprof" "$report"
    assert_no_match "the same as other waits" "[0-9]{2}% (blocked elsewhere|waiting for I/O)" "$report"
fi
