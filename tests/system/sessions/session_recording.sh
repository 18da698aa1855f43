#!/bin/bash
# What starts, stops, dispositions and snapshots leave in the trace, in each buffering mode.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
need_perfetto

for mode in streaming circular oneshot; do
    session init -o "$mode.fxt" --mode "$mode"
    start_puppet FXTPROF_SESSION="$NAME"
    order early 1
    order sleeper 1
    session start
    order early 20
    order allocate 3
    session stop
    order early 300
    sleep 0.5
    session start
    order late 4
    session snapshot -o snapshot.fxt
    order late 50
    session stop
    session snapshot -o stopped.fxt
    assert_calls "$mode: a snapshot" snapshot.fxt 20 4
    assert_calls "$mode: two intervals" stopped.fxt 20 54
    assert_equal "$mode: parents" "main>serve>early 20" "$(profile_paths stopped.fxt | grep early)"
    span=$(fxtprof report stopped.fxt --format json | jq .run.elapsed_ns)
    assert_measured "$mode: open calls end at a stop" 1 $((span - 500000000)) \
        "$(column_of stopped.fxt main total_ns)"
    assert_equal "$mode: a call from before the start is in no mean" 0 "$(column_of stopped.fxt main mean_ns)"
    assert_between "$mode: a thread that never wakes is in its call" 1 "$span" \
        "$(column_of stopped.fxt sleeper total_ns)"
    assert_equal "$mode: heap" 3 "$(column_of stopped.fxt allocate allocations --by heap)"
    assert_match "$mode: the report says that it is a window" "only a window" "$(fxtprof report stopped.fxt)"

    session start --disposition clear
    order early 5
    order allocate 1
    session stop --write-results
    assert_calls "$mode: cleared, and written at the stop" "$mode.fxt" 5 0
    session start
    order early 600
    session stop
    session start --disposition clear-nondurable
    order early 1
    order late 7
    session terminate
    assert_calls "$mode: what was written stays, once" "$mode.fxt" 6 7
    assert_equal "$mode: cleared heap" 1 "$(column_of "$mode.fxt" allocate allocations --by heap)"
    fxtprof check "$mode.fxt" >/dev/null
    order early 100000
    end_puppet
    assert_equal "$mode: the program is told nothing" "" "$(cat puppet.log)"
done
assert_opens streaming.fxt
assert_equal "the parts in Perfetto" $'main>serve>early 6\nmain>serve>late 7' \
    "$(timeline_paths circular.fxt | grep -E 'early|late')"

# A full oneshot buffer drops and counts, and has room again once cleared.
session init -o full.fxt --mode oneshot --buffer 64KiB
start_puppet FXTPROF_SESSION="$NAME"
session start
order early 10000
assert_between "drops are counted" 15000 20000 "$(field '.providers[0].records_dropped' stop)"
session snapshot -o dropped.fxt
assert_match "a provider event" "id=1 event=0" "$(fxtprof dump dropped.fxt | grep provider-event)"
session start --disposition clear
order late 1500
session terminate
assert_calls "after the clearing" full.fxt 0 1500
end_puppet

# Categories: the session's, a provider's, and those added for one recording interval.
session init -o categories.fxt --categories thread --provider other::function --provider puppet:64KiB:heap
start_puppet FXTPROF_SESSION="$NAME"
session start --categories function
order early 3000
wraps=$(field '.providers[0].wrap_count' stop)
session start
order late 2
order allocate 2
session terminate
assert_calls "additional categories" categories.fxt 3000 0
# A provider is known by its name in /proc, where an emulator has its own.
if runs_natively "the settings of one provider"; then
    assert_measured "its own buffer size" 2 9 "$wraps"
    assert_equal "a provider's categories" 2 "$(column_of categories.fxt allocate allocations --by heap)"
fi
end_puppet

# With BUDGET=all the trace is written as the run goes, and a snapshot continues a copy of it.
session init -o live.fxt --budget all
start_puppet FXTPROF_SESSION="$NAME"
session start
order early 30000
session snapshot -o snapshot.fxt
order late 2
session terminate
assert_equal "a live snapshot" "main>serve>early 30000" "$(timeline_paths snapshot.fxt | grep -E 'early|late')"
assert_calls "its profile" snapshot.fxt 30000 0
assert_calls "the live trace is unharmed" live.fxt 30000 2
fxtprof check live.fxt >/dev/null
end_puppet

# Down a pipe, held back until the end.
mkfifo pipe
cat pipe >piped.fxt &
reader=$!
session init -o pipe --budget all --defer-transfer
start_puppet FXTPROF_SESSION="$NAME"
session start
order early 30000
session stop --write-results
assert_equal "nothing is sent early" 0 "$(stat -c %s piped.fxt)"
session terminate
wait "$reader"
assert_calls "a deferred trace" piped.fxt 30000 0
end_puppet
