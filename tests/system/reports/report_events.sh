#!/bin/bash
# Traces without a stored profile are counted from their events, as Perfetto counts them.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"

events() { "$BUILD_DIR/tests/tools/example_trace" events; }

events >foreign.fxt <<'EVENTS'
begin 1 1000 0 net serve
complete 2 1000 9000 disk flush
complete 1 3000 4000 net parse
begin 1 5000 0 net serve
end 1 7000 0 net serve
end 1 9000 0 net serve
EVENTS
assert_equal "another producer" $'flush,1,8000,8000,8000\nserve,2,8000,7000,5000\nparse,1,1000,1000,1000' \
    "$(fxtprof report foreign.fxt -f csv | tail -n +2 | cut -d, -f1-4,7)"
assert_equal "replay" "\
Thread 1 of process 1
     start (s)  duration  function
   0.000000000   8.00 µs  serve
   0.000002000   1.00 µs    parse
   0.000004000   2.00 µs    serve

Thread 2 of process 1
     start (s)  duration  function
   0.000000000   8.00 µs  flush" "$(fxtprof tree --replay foreign.fxt)"
assert_equal "replay of one function" $'8.00 µs  serve\n2.00 µs    serve' \
    "$(fxtprof tree --replay - --function serve --min-duration 2us <foreign.fxt | tail -n +3 | cut -c18-)"

assert_equal "asynchronous spans overlap without nesting" "fetch,2,1100,1100,300,800" "$(
    events <<'EVENTS' | fxtprof report - -f csv | tail -n +2 | cut -d, -f1-6
open 1 100 1 net fetch
close 1 900 1 net fetch
close 2 500 2 net fetch
open 1 200 2 net fetch
EVENTS
)"

events >ours.fxt <<'EVENTS'
to 1 500 7 lock wake
complete 1 200 500 lock pthread_mutex_lock name hot_lock
complete 1 600 700 io read
complete 1 100 900 function waiter source app.c:20
from 2 490 7 lock wake
complete 2 490 495 lock pthread_mutex_unlock name hot_lock
complete 2 50 600 function holder source app.c:10
EVENTS
assert_equal "our calls" $'waiter,1,800,800,app.c:20\nholder,1,550,550,app.c:10' \
    "$(fxtprof report ours.fxt -f csv | tail -n +2 | cut -d, -f1-4,13)"
assert_equal "our waits" "hot_lock,1,300,waiter,holder,300,contention,pthread_mutex_lock" \
    "$(fxtprof report ours.fxt --by lock -f csv | tail -n +2)"

"$BUILD_DIR/tests/tools/example_trace" profile render 1 >whole.fxt
# The version is the first byte, and two sizes stand between it and the first string.
perl -0777 -pe 's/\x01(.{3,4}\.\/app input)/\x09$1/s or die' whole.fxt >later.fxt
assert_match "a profile that cannot be read" 'from the timeline.*version 9.* main' "$(fxtprof report later.fxt)"

seq 20000 | sed 's/.*/complete 1 &0 &5 c f&/' | events >many.fxt
for command in "report --top 0" "tree --replay" "flame"; do
    # shellcheck disable=SC2086 # a command and its options
    assert_equal "$command into a closed pipe" "" "$({ until_closed fxtprof $command many.fxt | head -c 1 >/dev/null; } 2>&1)"
done

need_perfetto
assert_agrees_with_perfetto foreign.fxt
samples=()
if has_samples "reports of other producers' traces"; then samples=("$TRACE_SAMPLES"/*.fxt); fi
for sample in "${samples[@]}"; do
    # Perfetto needs the magic record, which these lack. It makes instant events slices of no length.
    { head -c 8 foreign.fxt; cat "$sample"; } >sample.fxt
    assert_agrees_with_perfetto sample.fxt "dur > 0"
done
