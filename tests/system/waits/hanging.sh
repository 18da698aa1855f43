#!/bin/bash
# A program that is killed while stuck shows what each thread and process waited for. A pool is only idle.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need setsid pgrep

plain hanging "$PROGRAMS/waits/hanging.c"

children_of() {
    pgrep -x -P "$1" hanging || (($? == 1))
}

# has_blocked PID: its threads, and those of its children, have not run since the last call.
has_blocked() {
    local pid before=${SWITCHES:-}
    sleep 0.3
    SWITCHES=$(for pid in "$1" $(children_of "$1"); do cat /proc/"$pid"/task/*/status; done |
        grep -E '^State|ctxt')
    [[ $SWITCHES == "$before" ]]
}

# kill_when_blocked CASE: sets $REPORT.
kill_when_blocked() {
    FXTPROF_OUTPUT=$1.fxt LD_PRELOAD=$LIBRARY ./hanging "$1" &
    wait_until has_blocked $!
    local pids
    pids="$! $(children_of $!)"
    # shellcheck disable=SC2086 # they are words
    kill -9 $pids
    wait_until test -s "$1.fxt"
    REPORT=$(fxtprof report "$1.fxt")
}

kinds() {
    rows_in "$1" lock 'select(.kind | test("stuck|idle|deadlock")) | .kind + " " + .waiter'
}

launch finished.fxt ./hanging finished_pool
assert_no_match "a pool that is left behind" "Stuck|at the end" "$(fxtprof report finished.fxt)"
assert_equal "its kind" "idle await_work" "$(kinds finished.fxt)"

kill_when_blocked pool
assert_no_match "a pool that is killed" "Stuck" "$REPORT"
assert_match "what it waited for" "Idle at the end.* and 2 others wait for has_work" "$REPORT"

kill_when_blocked lost_wakeup
assert_equal "a condition that no thread can signal" "stuck await_work" "$(kinds lost_wakeup.fxt)"

kill_when_blocked reader
assert_match "a reader" "Stuck +1 thread .*waits to read from pipe:.* in read, from await_input" "$REPORT"
assert_no_match "the report on locks" "No thread had to wait" "$(fxtprof report reader.fxt --by lock)"

need_polling "waits across processes, and before the recording"
assert_match "its own pipe" "whose other end is in its own process" "$REPORT"

CHILD="waits for the end of process [0-9]+ \(hanging\): .* in waitpid, from await_child"
kill_when_blocked pipe
assert_match "a parent that does not read" "Deadlock: " "$REPORT"
assert_match "the parent" "$CHILD" "$REPORT"
assert_match "the child" "waits to write to pipe:.*, whose other end is in process $! \(hanging\).* from fill_pipe" "$REPORT"
assert_equal "rows of I/O among the locks" "" "$(kinds pipe.fxt)"

kill_when_blocked flock
assert_match "a parent that holds the lock" "Deadlock: .*$CHILD" "$REPORT"
assert_match "the child" "waits to lock $PWD/file.lock, held by process $! \(hanging\)" "$REPORT"

# shows_deadlock SESSION
shows_deadlock() {
    rm -f snapshot.fxt
    fxtprof session snapshot "$1" -o snapshot.fxt 2>/dev/null
    [[ $(rows_in snapshot.fxt lock 'select(.kind == "deadlock") | .lock + " " + .waiter') == $'left take_both\nright take_both' ]]
}

for mode in streaming circular; do
    FXTPROF_MODE=$mode FXTPROF_START=paused FXTPROF_OUTPUT=late.fxt LD_PRELOAD=$LIBRARY ./hanging deadlock &
    wait_until has_blocked $!
    fxtprof session start $!
    wait_until has_blocked $!
    shows_deadlock $! || fail "no deadlock after a late start ($mode): $(fxtprof report snapshot.fxt --by lock)"
    assert_equal "the thread that joins it" $'deadlock take_both\nstuck deadlock' "$(kinds snapshot.fxt | sed 's/main$/deadlock/')"
    assert_measured "the shortest wait, in percent of the longest ($mode)" 95 100 \
        "$(fxtprof report snapshot.fxt --by lock --format json |
            jq '[.rows[].wait_ns] | 100 * min / max | floor')"
    fxtprof session terminate $!
    kill -9 $!
done

for mode in streaming circular; do
    FXTPROF_MODE=$mode FXTPROF_START=paused FXTPROF_OUTPUT=twice.fxt LD_PRELOAD=$LIBRARY ./hanging deadlock &
    wait_until has_blocked $!
    for _ in 1 2; do
        fxtprof session start $!
        sleep 0.5
        fxtprof session stop $!
    done
    fxtprof session terminate $!
    kill -9 $!
    assert_measured "ms of the shortest thread in two intervals ($mode)" 950 60000 \
        "$(rows_in twice.fxt thread '(.lock_ns + .idle_ns) / 1e6 | floor' | sort -n | head -n 1)"
done

if can_unshare "a deadlock in a pid namespace" --pid --fork true; then
    FXTPROF_OUTPUT=nested.fxt LD_PRELOAD=$LIBRARY unshare --map-root-user --pid --fork --kill-child ./hanging deadlock &
    wait_until has_blocked $!
    wait_until shows_deadlock $!
    kill -9 $!
    wait_until test -s nested.fxt
fi

NAME=hanging-$$
FXTPROF_QUIET=1 FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY ./hanging deadlock_beside_work &
sleep 0.3
fxtprof session init "$NAME" -o joined.fxt
end_session() {
    fxtprof session terminate "$NAME"
}
at_exit end_session
fxtprof session start "$NAME"
wait_until shows_deadlock "$NAME"
