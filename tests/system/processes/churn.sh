#!/bin/bash
# A process or a thread for each request: all are counted, also those that share a row or an id.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
need_perfetto
if is_emulated; then skip emulator "thousands of processes, and pid namespaces"; fi

instrumented churn "$WORKLOADS/churn.c"

# counts TRACE: processes, threads and requests.
counts() {
    fxtprof report "$1" --format json | jq -r '[.run.processes, .run.threads,
        ([.rows[] | select(.function == "request") | .calls] | add // 0)] | join(" ")'
}

# rows TRACE VIEW FILTER
rows() {
    fxtprof report "$1" --by "$2" --format json | jq -r ".rows | $3"
}

fxtprof record -q -o shell.fxt -- sh -c '/bin/true; /bin/true; :'
assert_equal "a process is one thread, before and after its exec" "3 3 0" "$(counts shell.fxt)"
assert_equal "their last names" "sh true true" "$(rows shell.fxt thread 'map(.thread) | sort | join(" ")')"
assert_equal "the same in Perfetto" $'sh\tsh\ntrue\ttrue\ntrue\ttrue' "$(sql shell.fxt \
    "select process.name, thread.name from thread join process using (upid) where tid != 0 order by 1")"

# This budget has room for 1,024 rows of each kind, and for the calls of as many threads. A few more
# calls stay because they are among the slowest, or hold another event.
for way in fork thread; do
    fxtprof record -q --budget 5k -o $way.fxt ./churn $way 2500
    assert_equal "$way: calls in the rows" 2501 "$(rows $way.fxt thread 'map(.calls) | add')"
    assert_equal "$way: threads in the rows" 2501 "$(rows $way.fxt process 'map(.threads) | add')"
    assert_between "$way: rows" 1025 1026 "$(rows $way.fxt thread length)"
    kept=$(sql $way.fxt "select count(*) from slice where name = 'request'")
    assert_between "$way: requests in Perfetto" 1023 1400 "$kept"
    assert_equal "$way: calls kept, with main" $((kept + 1)) \
        "$(fxtprof report $way.fxt --format json | jq .run.calls_in_timeline)"
    assert_opens $way.fxt
done
assert_equal "forks" "2501 2501 2500" "$(counts fork.fxt)"
assert_equal "threads" "1 2501 2500" "$(counts thread.fxt)"
fxtprof merge -o both.fxt fork.fxt thread.fxt 2>/dev/null
assert_equal "both, merged" "2502 5002 5000" "$(counts both.fxt)"

# check_reuse WAY PROCESSES OPTION...: 60 requests have one id, which uses up its multiples.
check_reuse() {
    unshare -Urpf --mount-proc fxtprof record -q -o same.fxt "${@:3}" ./churn "$1" 60 1000
    assert_equal "$*: the profile" "$2 61 60" "$(counts same.fxt)"
    assert_equal "$*: rows, and ids" "61 61" \
        "$(rows same.fxt thread '"\(length) \(map(.tid) | unique | length)"')"
    assert_between "$*: ids that were reused" 30 59 \
        "$(rows same.fxt thread 'map(select(.tid > 1e7)) | length')"
    assert_equal "$*: processes" "$2" "$(rows same.fxt process length)"
    # The last figure counts the times that a request's thread ran during the turns of others.
    assert_equal "$*: in Perfetto" "$2"$'\t61\t60\t0' "$(sql same.fxt "with request as (
            select utid, lag(ts) over (order by ts) as before, lead(ts, 2) over (order by ts) as later
            from slice join thread_track on track_id = thread_track.id where slice.name = 'request')
        select (select count(*) from process where pid != 0) as processes,
            (select count(*) from thread where tid != 0) as threads, count(distinct utid),
            (select count(*) from sched join request using (utid)
                where ts < before or ts > later) as strays
        from request")"
}

if can_unshare "reused ids" -pf --mount-proc sh -c 'echo 9 >/proc/sys/kernel/ns_last_pid'; then
    check_reuse fork 61
    check_reuse exec 61
    check_reuse spawn 61 --budget all
    check_reuse thread 1
    check_reuse thread 1 --mode circular

    instrumented reused_holder "$PROGRAMS/processes/reused_holder.c"
    unshare -Urpf --mount-proc fxtprof record -q -o stuck.fxt ./reused_holder
    assert_match "a stuck wait" 'held by thread [0-9]+ \(holder\)' \
        "$(fxtprof report stuck.fxt --by lock | tr -s ' \n' ' ')"
fi
