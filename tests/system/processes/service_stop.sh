#!/bin/bash
# A signal to every process of a service does not cut the program's shutdown out of the trace.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"
need jq

instrumented service "$PROGRAMS/processes/service.c"

# start_service COMMAND...: sets $JOB and $PROGRAM.
start_service() {
    rm -f input service.out run.fxt
    mkfifo input
    "$@" ./service <input >service.out 2>traced.err &
    JOB=$!
    exec {INPUT}>input
    wait_until test -s service.out
    read -r PROGRAM <service.out
}

# signal_all SIGNAL: the supervisor, the manager and the program. It waits for the trace so far.
signal_all() {
    local supervisor
    read -r _ _ _ supervisor _ <"/proc/$MANAGER/stat"
    kill "-$1" "$supervisor" "$MANAGER" "$PROGRAM"
    wait_until is_saved
}

is_saved() {
    [[ -s run.fxt && $(fxtprof dump run.fxt) == *serve* ]]
}

finish_service() {
    exec {INPUT}>&-
    wait "$JOB"
}

check() {
    local signal
    for signal in "$@"; do
        start_service launch run.fxt
        MANAGER=$(manager_of "$PROGRAM")
        signal_all "$signal"
        [[ -n ${FXTPROF_BUDGET:-} ]] ||
            assert_match "the trace so far" "taken for SIG$signal to the manager" "$(fxtprof report run.fxt)"
        finish_service
        assert_profile run.fxt "main 1" "main>serve 10" "main>flush_one 100"
        fxtprof check run.fxt >&2
    done
}
each_launcher check TERM INT HUP
FXTPROF_BUDGET=all check TERM
FXTPROF_MODE=circular check TERM

start_service launch run.fxt
MANAGER=$(manager_of "$PROGRAM")
kill -USR1 "$MANAGER"
signal_all TERM
sleep 1.1
kill -TERM "$MANAGER"
assert_loss run.fxt "still running when a signal ended the manager"
finish_service

name=test-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $name >/dev/null 2>&1"
fxtprof session init $name -o run.fxt
fxtprof session start $name
MANAGER=$(fxtprof session status $name --json | jq .manager_pid)
start_service fxtprof record --session $name
signal_all TERM
finish_service
wait_until is_gone "$MANAGER"
assert_profile run.fxt "main 1" "main>serve 10" "main>flush_one 100"
