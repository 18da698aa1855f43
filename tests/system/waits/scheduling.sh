#!/bin/bash
# Threads have their running, runnable and sleeping states, with no privilege; where the kernel
# refuses, the trace says so and has all the rest.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto

instrumented scheduled "$PROGRAMS/waits/scheduled.c"
instrumented queue "$SOURCE_DIR/examples/queue.c"

./scheduled refused fxtprof record -o refused.fxt ./queue
fxtprof check refused.fxt >&2 || fail "the trace is not sound"
assert_equal "calls without scheduling" 12 "$(calls_of refused.fxt save)"
assert_match "the reason" "^0 .*states are missing: perf_event_open: Operation not permitted" \
    "$(sql refused.fxt "
        select (select count(*) from sched) || ' ' || name from slice where name like '%perf_event%'")"

as_nobody() {
    if ((UID == 0)); then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi
}

cp "$LIBRARY" "$BUILD_DIR/fxtprof-manager" .
chmod a+rwx .
status=0
refusal=$(as_nobody ./scheduled probe) || status=$?
((status != 77)) || skip_rest kernel "the states of threads: perf_event_open: $refusal"
assert_equal "exit status of the probe" 0 "$status"

as_nobody timeout 60 env FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$PWD/libfxtprof.so" ./scheduled
fxtprof check run.fxt >&2 || fail "the trace is not sound"
assert_no_match "a refusal, where the kernel allows it" perf_event_open "$(fxtprof report run.fxt)"

read -r early_ran early_waited late_ran late_waited late_slept main_slept child_naps overlaps < <(
    sql run.fxt "
        with states as (select name, state, dur from thread_state join thread using (utid) where dur > 0)
        select
            (select count(*) from states where name = 'early' and state = 'Running'),
            (select count(*) from states where name = 'early' and state = 'R'),
            (select count(*) from states where name = 'late' and state = 'Running'),
            (select count(*) from states where name = 'late' and state = 'R'),
            (select count(*) from states where name = 'late' and state = 'S'),
            (select max(dur) / 1000000 from states where name = 'scheduled' and state = 'S'),
            (select count(*) from states where name = 'child' and state = 'S'),
            (select count(*) from sched a join sched b using (cpu)
                where a.ts < b.ts and a.ts + a.dur > b.ts) as overlaps"
)
assert_measured "runs of the thread that was there" 2 100000 "$early_ran"
assert_measured "its preemptions" 1 100000 "$early_waited"
assert_measured "runs of the thread that inherited" 2 100000 "$late_ran"
assert_measured "its preemptions" 1 100000 "$late_waited"
assert_measured "its sleeps" 0 20 "$late_slept"
assert_measured "the main thread's sleep, in ms" 90 60000 "$main_slept"
assert_measured "the child's naps" 3 40 "$child_naps"
assert_equal "runs that overlap on a CPU" 0 "$overlaps"

switches_in() {
    fxtprof dump "$1" | matching -cE '^ *[0-9]+ +\S*switch '
}

# The root leaves a child behind, so the first trace is written by a copy of the manager.
launch copy.fxt bash -c 'sleep 0.1; sleep 0.1; (until [[ -e done ]]; do sleep 0.1; done) >/dev/null 2>&1 &'
assert_measured "switches in a snapshot" 2 100000 "$(switches_in copy.fxt)"
cp copy.fxt first.fxt
touch "done"
wait_until eval '! cmp -s copy.fxt first.fxt'

FXTPROF_CATEGORIES=-sched launch none.fxt ./queue
assert_equal "switches without their category" 0 "$(switches_in none.fxt)"
