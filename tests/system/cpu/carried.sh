#!/bin/bash
# Samples reach Perfetto, and pass through cut, merge and symbolize.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/../reports/lib.sh"
need_perfetto

# drawn TRACE: Perfetto's samples, as "MILLISECONDS PID TID STACK".
drawn() {
    sql "$1" "with recursive path(id, text) as (
            select c.id, name from stack_profile_callsite c
            join stack_profile_frame f on f.id = frame_id where parent_id is null
            union all
            select c.id, text || ';' || name from stack_profile_callsite c
            join stack_profile_frame f on f.id = frame_id join path on path.id = parent_id)
        select ts / 1000000, pid, tid, text from perf_sample join thread using (utid)
        join process using (upid) join path on path.id = callsite_id order by ts" | tr '\t' ' '
}

self_samples() {
    columns 1,2 report "$1" --by cpu | matching -v ',0$' | xargs
}

example_samples | sampled t.fxt
all=$(example_samples | sed -E 's/ [0-9]+ main/ main/; s/:[0-9]+//g')
assert_equal "in Perfetto" "$all" "$(drawn t.fxt)"

echo "== cut"
# assert_cut SAMPLES OPTION...
assert_cut() {
    fxtprof cut t.fxt -o cut.fxt "${@:2}"
    fxtprof check cut.fxt
    assert_equal "cut ${*:2}" "$1" "$(self_samples cut.fxt)"
}
assert_cut '[fxtprof],9 parse,6' --process 200
assert_cut '[kernel],15 peek,10' --thread 101
assert_cut 'peek,40 parse,26' --function parse
assert_cut 'parse,20 peek,10' --from 5ms --to 25ms
assert_equal "the part in Perfetto" "$(sed -n 2,3p <<<"$all")" "$(drawn cut.fxt)"
assert_equal "its time" 30000000 "$(columns 5 report cut.fxt --by cpu --match main)"
fxtprof cut cut.fxt --thread 100 -o twice.fxt
assert_equal "cut twice" parse,20 "$(self_samples twice.fxt)"
assert_status 1 fxtprof cut t.fxt --thread 5 -o cut.fxt

assert_cut "$(self_samples t.fxt)" --budget 3
assert_equal "the thinned timeline" 3 "$(drawn cut.fxt | grep -cxFf <(echo "$all"))"
fxtprof cut cut.fxt --process 200 -o twice.fxt
assert_equal "a point's weight" 15 "$(columns 3 report twice.fxt --by cpu --match main)"
assert_match "the caveat" 'are estimates' "$(fxtprof report twice.fxt --by cpu)"

echo "== a timer's overruns are repeated, unless the timeline is thinned"
example_samples | sampled timer.fxt app.c timer
assert_equal "repeated" 100 "$(drawn timer.fxt | wc -l)"
fxtprof cut timer.fxt --budget 3 -o cut.fxt
assert_equal "thinned" 3 "$(drawn cut.fxt | wc -l)"

echo "== merge"
echo '15 300 300 7 main:3;other:5' | sampled u.fxt
fxtprof merge t.fxt u.fxt --offset u.fxt=100ms -o both.fxt
assert_equal "merged" "$all"$'\n115 300 300 main;other' "$(drawn both.fxt)"
assert_equal "merged counts" 107 "$(columns 3 report both.fxt --by cpu --match main)"

echo "== damage"
read -r offset < <(fxtprof dump t.fxt | awk '/name="fxtprof.samples" type=3/ { print $1 + 40 }')
printf '\377' | dd of=t.fxt bs=1 seek="$offset" conv=notrunc status=none
assert_status 1 fxtprof check t.fxt
fxtprof cut t.fxt -o mended.fxt
fxtprof check mended.fxt

echo "== a recording with calls and allocations"
end_if_emulated "a recording with samples"
instrumented shares "$PROGRAMS/cpu/shares.c"
fxtprof record -o named.fxt ./shares threads 200
recorded=$(columns 2 report named.fxt --by cpu | awk '{ n += $1 } END { print n + 0 }')
((recorded > 0)) || skip_rest kernel "perf_event_open gave no samples"
counts="select (select count(*) from perf_sample where callsite_id is not null),
    (select count(*) > 0 from heap_profile_allocation)"
assert_equal "samples beside the heap" "$recorded"$'\t1' "$(sql named.fxt "$counts")"
fxtprof symbolize named.fxt -o again.fxt
assert_equal "after symbolize" "$recorded"$'\t1' "$(sql again.fxt "$counts")"
fxtprof cut named.fxt --function half -o cut.fxt
assert_equal "a part's calls" 4 "$(calls_of cut.fxt half)"
assert_equal "a part's samples" "$(columns 3 report named.fxt --by cpu --match half)" \
    "$(columns 3 report cut.fxt --by cpu --match half)"
