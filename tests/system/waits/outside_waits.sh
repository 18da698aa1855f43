#!/bin/bash
# Locks on files are contention, and a wait in a call without a hook is found by polling.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

instrumented outside_waits "$PROGRAMS/waits/outside_waits.c"
plain scheduled "$PROGRAMS/waits/scheduled.c"

launch locks.fxt ./outside_waits locks >known
assert_known_waits locks.fxt lock-stack waiter
assert_equal "the locks on a file" \
    "$(sorted "$PWD/ledger.lock "{"flock in_flock","fcntl in_fcntl","fcntl in_description","lockf in_lockf"}" 1")" \
    "$(rows_in locks.fxt lock-stack 'select(.kind == "contention") | [.lock, .call, .waiter, .waits] | join(" ")')"

need_polling "waits without a hook"

assert_polled() {
    assert_known_waits "$1" io function
    assert_equal "the polled waits in $1" "$(sorted "read pipe "{in_stdio,in_system_call}" io true")" \
        "$(rows_in "$1" io 'select(.function | test("^in_")) |
            [.call, .target[:4], .function, .kind, .estimated] | join(" ")')"
    assert_measured "ms of the threads in I/O in $1" 700 60000 \
        "$(rows_in "$1" thread '.io_ns / 1e6 | floor' | sort -n | tail -n 1)"
    fxtprof check "$1" >check.out 2>&1 || fail "$(<check.out)"
}

./scheduled refused fxtprof record -o refused.fxt ./outside_waits unhooked >known
assert_polled refused.fxt
assert_match "no all-clear without scheduling" "No wait for a lock was recorded. Without context switches" \
    "$(fxtprof report refused.fxt --by lock)"

refusal=$(./scheduled probe) || skip_rest kernel "exact ends of polled waits: perf_event_open: $refusal"
for mode in circular streaming; do
    FXTPROF_MODE=$mode launch run.fxt ./outside_waits unhooked >known
    assert_polled run.fxt
done
assert_match "a report on locks points to the other waits" "Threads waited .* see --by io" \
    "$(fxtprof report run.fxt --by lock)"

if can_unshare "polling in a pid namespace" --pid --fork true; then
    launch nested.fxt unshare --map-root-user --pid --fork ./outside_waits unhooked >known
    assert_polled nested.fxt
fi

launch vfork.fxt ./outside_waits vfork
REPORT=$(fxtprof report vfork.fxt --by io)
assert_match "a parent in vfork" "Other waits in the kernel.*a child's start +start_slow_child" "$REPORT"
assert_no_match "that time, once more" "[0-9]{3} ms in no known wait" "$REPORT"
fxtprof check vfork.fxt >check.out 2>&1 || fail "$(<check.out)"

launch often.fxt ./outside_waits often >known
assert_known_waits often.fxt io function

FXTPROF_CATEGORIES=-io,-lock launch unpolled.fxt ./outside_waits unhooked >known
for view in lock io; do
    assert_match "no all-clear in --by $view" "was recorded.*blocked for [0-9.]+ m?s in no known wait" \
        "$(fxtprof report unpolled.fxt --by $view)"
done

need_perfetto
assert_equal "the slices of polled waits" "$(sorted "read "{in_stdio,in_system_call})" "$(sql run.fxt "
    select wait.name || ' ' || parent.name from slice wait join slice parent on parent.id = wait.parent_id
    where extract_arg(wait.arg_set_id, 'estimated') and wait.dur > 1e8 order by 1")"
