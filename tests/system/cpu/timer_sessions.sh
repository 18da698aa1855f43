#!/bin/bash
# SAMPLER=timer follows a session's start and stop, in a thread that runs no hook.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
build timed timed.c
NAME=test-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $NAME >/dev/null 2>&1"

session() {
    FXTPROF_QUIET=1 FXTPROF_SAMPLER=timer timeout 60 fxtprof session "$1" "$NAME" "${@:2}"
}

# The program works in `unrecorded` and `recorded` by turns.
order() {
    echo >&8
    read -rt 20 -u 9 _ || fail "the program does not answer"
}

has_joined() {
    [[ $(session status --json | jq .processes) == 1 ]]
}

record_a_turn() {
    wait_until has_joined
    order
    session start
    order
    session stop
    ((${1:-0} == 0)) || order
    session terminate
    assert_measured "the recorded time, in ms" 160 240 "$(ms_under recorded)"
    assert_equal "the time while stopped" 0 "$(ms_under unrecorded)"
}

mkfifo orders answers
session init -o t.fxt
FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY ./timed ordered <orders >answers &
program=$!
exec 8>orders 9<answers
echo "== the session is there first"
record_a_turn 1

echo "== the timers end with it"
order
has_left() {
    (($(matching -cs signal: "/proc/$program/timers") + 0 <= 1))
}
wait_until has_left

echo "== the thread is there first"
session init -o t.fxt 8>&- 9<&-
record_a_turn
exec 8>&-
wait "$program"
