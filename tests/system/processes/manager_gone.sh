#!/bin/bash
# With the manager killed, stopped or missing, the program runs on, and one line says so.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

CALLS=20000

assert_ran_on() {
    assert_equal "the program's last line" "done" "$(tail -n 1 waiting.out)"
    assert_equal "lines that say so" "fxtprof: $1; the program runs untraced" \
        "$(grep "runs untraced" traced.err)"
}

check() {
    local status=0
    [[ $LAUNCHER != record ]] || status=1 # there is no trace
    start_waiting killed.fxt $CALLS $status
    kill -KILL "$MANAGER"
    wait_until is_gone "$MANAGER"
    finish_waiting
    # Had it waited for heartbeats instead, it would have said "stopped".
    assert_ran_on "the manager has died"
    assert_equal "files left by a killed manager" "" "$(find . -name '*fxt*')"
}

across_matrix check processes/waiting.c

start_waiting stopped.fxt $CALLS
kill -STOP "$MANAGER"
at_exit "kill -CONT $MANAGER 2>/dev/null"
finish_waiting
kill -CONT "$MANAGER"
assert_ran_on "the manager has stopped"
wait_until test -s stopped.fxt
assert_loss stopped.fxt "cut short: the manager was stopped"
assert_between "calls before the stop" $CALLS $((2 * CALLS)) "$(calls_of stopped.fxt work)"

mkdir -p alone/lib
cp "$LIBRARY" alone/lib
LIBRARY=$PWD/alone/lib/libfxtprof.so launch none.fxt sh -c './waiting; ./waiting' \
    </dev/null >waiting.out 2>traced.err
assert_equal "output without a manager" $'done\ndone' "$(<waiting.out)"
assert_match "the one line" '^fxtprof: fxtprof-manager is not installed[^;]*; the program runs untraced$' \
    "$(<traced.err)"

# A library and a manager of different releases each say so. The first release's layout was 1.
need python3
launch refused.fxt python3 "$SOURCE_DIR/tests/tools/other_release.py" library 2>traced.err
assert_loss refused.fxt "attempts to join were refused: the library is of another release"
python3 "$SOURCE_DIR/tests/tools/other_release.py" manager "$LIBRARY" ./waiting \
    </dev/null >waiting.out 2>traced.err
assert_ran_on "fxtprof-manager and libfxtprof.so are of different releases"
