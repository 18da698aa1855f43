#!/bin/bash
# The main job: preload, run, and have one whole trace that Perfetto opens.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need_perfetto

instrumented stamps "$PROGRAMS/recording/stamps.c"
LD_PRELOAD=$LIBRARY ./stamps >stamps.out 2>messages
trace=$(echo fxtprof-stamps-*.fxt)
assert_match "the default name" '^fxtprof-stamps-[0-9]+\.fxt$' "$trace"
assert_equal "lines of the exit message" 2 "$(wc -l <messages)"
assert_match "the exit message" "wrote $trace .*: 4 calls seen, 4 kept.*fxtprof open $trace" "$(<messages)"
assert_opens "$trace"
fxtprof check "$trace"

read -r before after <stamps.out
assert_equal "what Perfetto finds" "stamps
by-another by-prctl stamps
$PROGRAMS/recording/stamps.c:$(grep -n 'void timed' "$PROGRAMS/recording/stamps.c" | cut -d : -f 1)
on CLOCK_MONOTONIC
stamps>by-another stamps>by-prctl
outlives_main" "$(sql "$trace" "
    select group_concat(name) from process where pid != 0
    union all select group_concat(name, ' ') from (select name from thread where tid != 0 order by 1)
    union all select extract_arg(arg_set_id, 'source') from slice where name = 'timed'
    union all select iif(ts > $before - 100000 and ts + dur < $after + 100000 and dur >= 1000000,
        'on CLOCK_MONOTONIC', ts) from slice where name = 'timed'
    union all select group_concat(arrow, ' ') from (select a.name || '>' || b.name arrow from flow
        join slice out on out.id = slice_out join slice start on start.id = slice_in
        join thread_track ta on ta.id = out.track_id join thread a on a.utid = ta.utid
        join thread_track tb on tb.id = start.track_id join thread b on b.utid = tb.utid
        where out.name = 'pthread_create' order by 1)
    union all select group_concat(name) from slice
        where category = 'function' and extract_arg(arg_set_id, 'unfinished')")"

build_id=$(readelf -n stamps | awk '/Build ID/ { print $3 }')
assert_match "the module's record" "$build_id" "$(fxtprof dump "$trace" | grep -F "$SCRATCH/stamps")"

echo "== each setting keeps the count exact"
instrumented calls "$WORKLOADS/calls.c"
for setting in BUDGET=2M BUDGET=all BUDGET=100 BUFFER=4KiB CLOCK=monotonic MODE=oneshot; do
    made=$(env "FXTPROF_$setting" FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$LIBRARY" ./calls 22 3 | cut -d ' ' -f 2)
    assert_equal "calls of fib with $setting" "$made" "$(calls_of run.fxt fib)"
    fxtprof check run.fxt
done

echo "== what is dropped is counted"
status=0
FXTPROF_MODE=oneshot FXTPROF_BUFFER=64KiB traced full.fxt ./calls 22 2>messages
assert_match "the exit message" "57315 calls seen.*events were dropped" "$(<messages)"
fxtprof check full.fxt >check.out 2>&1 || status=$?
assert_equal "check's status" 1 "$status"
assert_match "check's finding" "events were dropped" "$(<check.out)"

echo "== bad settings are named, and the program runs"
FXTPROF_BUDGET=lots FXTPROF_COLOUR=red traced run.fxt ./calls 5 2>messages
assert_match "the complaints" "FXTPROF_BUDGET=lots is not valid; accepted: " "$(<messages)"
assert_match "the complaints" "FXTPROF_COLOUR is not a setting" "$(<messages)"
assert_equal "calls of fib" 15 "$(calls_of run.fxt fib)"
assert_equal "the message with QUIET" "" "$(FXTPROF_QUIET=on traced run.fxt ./calls 5 2>&1 >/dev/null)"

echo "== names and pipes"
mkdir folder
traced 'folder/%n.%%.%h' ./calls 5
test -s "folder/calls.%.$(uname -n)"
mkfifo pipe
cat pipe >piped.fxt &
traced pipe ./calls 5
wait $!
test -p pipe
assert_equal "calls of fib through a pipe" 15 "$(calls_of piped.fxt fib)"
