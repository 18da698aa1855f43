#!/bin/bash
# A good trace is replaced only by another, runs that share an output never mix, and `record` fails
# if it has no trace to show.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

instrumented waiting "$PROGRAMS/processes/waiting.c"
fxtprof record -q -o good.fxt ./waiting 7 </dev/null
name=test-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $name >/dev/null 2>&1"

# keeps REGEX COMMAND...: it fails with that message, and leaves the earlier run.fxt alone.
keeps() {
    cp good.fxt run.fxt
    assert_status 1 "${@:2}" </dev/null >/dev/null 2>traced.err
    assert_match "the message of ${*:2}" "$1" "$(<traced.err)"
    cmp good.fxt run.fxt
}

NOTHING="nothing was recorded, so the earlier trace in .*run.fxt is kept"
for budget in 2M all; do
    keeps "$NOTHING" fxtprof record -o run.fxt --budget $budget --start paused ./waiting
    fxtprof session init $name -o run.fxt --budget $budget
    keeps "$NOTHING" fxtprof session snapshot $name -o run.fxt
    fxtprof session start $name
    keeps "$NOTHING" fxtprof session stop $name --write-results
    keeps "$NOTHING" fxtprof session terminate $name
done
assert_equal "files beside it" "" "$(find . -name '*.part')"

keeps "too large; the earlier trace is kept, and this one stops short in run.fxt.*part" \
    limited -f 200 fxtprof record -o run.fxt --budget all ./waiting 20000
assert_between "calls that were saved" 1000 10000 "$(calls_of run.fxt.*.part work 2>/dev/null)"
rm run.fxt.*.part
assert_status 3 limited -f 200 fxtprof record -o new.fxt --budget all sh -c './waiting 20000; exit 3' </dev/null

# The first run starts first and ends last. It has the output from the start if it grows as it goes.
for budget in all 2M; do
    export FXTPROF_BUDGET=$budget
    start_waiting run.fxt 3000
    traced run.fxt ./waiting 1000 </dev/null
    assert_equal "calls of the run that ended first" 3000 "$(calls_of run.fxt work)"
    finish_waiting
    assert_profile run.fxt "main 1" "main>make_calls 3" "main>make_calls>work 9000"
    assert_match "the warning" "replaces one that was written to the same file meanwhile" "$(<traced.err)"
    fxtprof check run.fxt >&2
done
unset FXTPROF_BUDGET

# The same for a session that has written a part, whose file a snapshot then replaces.
rm run.fxt
fxtprof session init $name -o run.fxt
fxtprof session start $name
fxtprof record --session $name ./waiting 10 </dev/null
fxtprof session stop $name --write-results
fxtprof session start $name
fxtprof record --session $name ./waiting 100 </dev/null
fxtprof session snapshot $name -o run.fxt
fxtprof session terminate $name
assert_equal "calls of both parts" 330 "$(calls_of run.fxt work)"

check_filling_disk() {
    mkdir disk
    # The traced shell fills the disk, after the manager has found room on it.
    # shellcheck disable=SC2016 # for the inner shell
    unshare --user --map-root-user --mount bash -ec '
        mount -t tmpfs -o size=1m none disk
        for options in "" "--budget all" "--mode circular --trigger main>1ns"; do
            for suffix in fxt fxt.gz; do
                rm -f disk/*
                cp good.fxt disk/run.$suffix
                cp good.fxt disk/run.1.$suffix
                fxtprof record -o disk/run.$suffix $options sh -c \
                    "LD_PRELOAD= cat /dev/zero >disk/fill 2>/dev/null; ./waiting" >/dev/null || echo "status $?"
                cmp good.fxt disk/run.$suffix
                cmp good.fxt disk/run.1.$suffix
                ls -A disk | wc -l
            done
        done' </dev/null >statuses 2>>full.err || fail "$(<full.err)"
    assert_equal "statuses, and files left" "$(printf 'status 1\n3\n%.0s' {1..6})" "$(<statuses)"
    assert_equal "messages" 8 "$(grep -c 'No space left on device' full.err)"
}
if can_unshare "a disk that fills" --mount true; then check_filling_disk; fi
