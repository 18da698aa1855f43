#!/bin/bash
# Circular mode: a window of each thread, in constant memory, written when it is wanted.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
need_perfetto

memory_kib() {
    awk '/^Rss(Anon|Shmem)/ { sum += $2 } END { print sum }' "/proc/$manager/status"
}

# What is not kept in rings, the scheduling and the resident size, is cut to the window too.
(sleep 0.5 && echo "early 100000") |
    FXTPROF_MODE=circular FXTPROF_BUFFER=256KiB traced exit.fxt ./puppet >/dev/null
assert_equal "nothing precedes the window" 0 \
    "$(sql exit.fxt "select min(ts) - trace_start() from slice where name = 'coverage begins'")"

session init -o flight.fxt --mode circular --buffer 256KiB --snapshot-interval 0 --max-snapshots 1 \
    --categories -sched
manager=$(field .manager_pid status)
session start
start_puppet FXTPROF_SESSION="$NAME"
order sleeper 1
order rename 1
order early 100000
order late 10
order worker 2

# Rings that wrap as they are copied come out whole.
for round in {1..10}; do
    session snapshot -o busy.fxt 2>messages
    assert_equal "round $round loses nothing" "" "$(matching -E 'lost|dropped' messages)"
    assert_equal "round $round has the right parents" "" \
        "$(profile_paths busy.fxt 2>/dev/null | matching leaf | matching -v '^worker>request>leaf ')"
done
assert_between "a window" 4000 8192 "$(calls_of busy.fxt early 2>/dev/null)"
assert_match "the report says so" "only a window.*is covered for its last" "$(fxtprof report busy.fxt)"
assert_match "the report of the heap says so" "only a window" "$(fxtprof report busy.fxt --by heap 2>&1)"
assert_equal "each thread has its name and states its coverage" \
    $'busy\t2\t2\ndormouse\t1\t0\nrenamed\t1\t1' \
    "$(sql busy.fxt "select t.name, count(*), sum(extract_arg(arg_set_id, 'wrapped'))
        from slice s join thread_track k on s.track_id = k.id join thread t using (utid)
        where s.name = 'coverage begins' and extract_arg(arg_set_id, 'covered_ns') > 0
        group by 1 order by 1")"

end_if_emulated "a server that forks or crashes"

# A server that forks for ever.
order fork 100
if is_sanitized; then
    skip_part sanitizer "that the manager's memory stays constant"
else
    before=$(memory_kib)
    order fork 1000
    assert_measured "constant memory" 0 $((before + 3072)) "$(memory_kib)"
fi
session snapshot -o forks.fxt
assert_between "the latest children" 60 66 "$(calls_of forks.fxt in_child 2>/dev/null)"
assert_match "and a word about the others" "only the latest" "$(fxtprof report forks.fxt)"

# A crash is written at once, though the session goes on; but no more often than allowed.
for crashes in 1 2; do
    echo "crash 1" >&8
    assert_status 139 wait "$PUPPET"
    wait_until test -e flight.1.fxt
    ((crashes == 2)) || start_puppet FXTPROF_SESSION="$NAME"
done 2>/dev/null
assert_match "the crash" "main>serve>crash" "$(profile_paths flight.1.fxt 2>/dev/null)"
has_declined() { [[ $(field '"\(.snapshots) \(.snapshots_declined)"' status) == "1 1" ]]; }
wait_until has_declined
session terminate
assert_equal "both are in the session's trace" 2 "$(calls_of flight.fxt crash 2>/dev/null)"
assert_opens flight.fxt
