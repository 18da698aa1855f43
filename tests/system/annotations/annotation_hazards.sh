#!/bin/bash
# Annotations nest rightly and stay whole, whatever the program does and however small the budget.
# shellcheck source=tests/system/annotations/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto
export FXTPROF_QUIET=1
if is_patched; then FXTPROF_PATCH=module:hazards; fi

instrumented hazards "$PROGRAMS/annotations/annotation_hazards.c" -ldl
gcc -O2 -pthread -o bare "$PROGRAMS/annotations/annotation_hazards.c" -ldl
for name in one two; do
    gcc -O2 -shared -fPIC -DNAME="\"$name\"" -o $name.so "$PROGRAMS/annotations/annotation_plugin.c"
done

ARROWS="select a.name || ' -> ' || b.name from flow join slice a on slice_out = a.id
    join slice b on slice_in = b.id where a.category = 'app'"
# A slice that sticks out of its parent.
OVERHANGS="select s.name || ' overhangs' from slice s join slice p on s.parent_id = p.id
    where s.ts + s.dur > p.ts + p.dur"

assert_status 137 fxtprof record -o calls.fxt ./hazards straddle jump stop forks plugins die
assert_equal "among calls" "async:phase
main>straddle>early
async:late
main>jump>survivor
main>jump>survivor>skipped [unfinished]
main>jump>survivor>skipped>leap>inner [unfinished]
main>stop>across [unfinished]
main>stop>across>ends stopped [unfinished]
main>stop>across [inherited]
main>forks>forking
main>forks>forking>send
main>forks>receive [unfinished]
main>plugins>one
main>plugins>two
async:pending [unfinished]
main>die>doomed [unfinished]
send -> receive" "$(answers calls.fxt "$ANNOTATED_PATHS" "$ARROWS" "$OVERHANGS")"

traced bare.fxt ./bare jump deep
assert_equal "without calls" "survivor
survivor>skipped [unfinished]
survivor>skipped>inner [unfinished]
300 levels, 251 deep" \
    "$(answers bare.fxt "$ANNOTATED_PATHS limit 3" "$OVERHANGS" \
        "select count(*) || ' levels, ' || max(depth) || ' deep' from slice where name = 'level'")"

traced deep.fxt ./hazards deep
assert_equal "deeper than Perfetto goes" "300 levels
1 root" "$(answers deep.fxt "$OVERHANGS" \
    "select count(*) || ' levels' from slice where name = 'level'" \
    "select count(*) || ' root' from slice join thread_track t on track_id = t.id
        where depth = 0 and dur > 0")"

FXTPROF_MODE=circular FXTPROF_BUFFER=32KiB traced wrap.fxt ./hazards wrap
assert_equal "after the ring has wrapped" "main>wrap>long ago [inherited]
long ago.id = 12
long ago.inherited = true
1 kind of parent" "$(answers wrap.fxt "$ANNOTATED_PATHS limit 1" "$(arguments_of 'long ago')" \
    "$OVERHANGS" "select count(distinct parent_id) || ' kind of parent' from slice
        where name = 'turn'")"

read -r turns signals < <(FXTPROF_BUDGET=all FXTPROF_BUFFER=32KiB traced signals.fxt ./bare interrupted)
assert_equal "under a storm of signals" "bare $turns
handler $signals
wordy $turns
1999" "$(answers signals.fxt "$OVERHANGS" \
    "select name || ' ' || count(*) from slice where category = 'app' group by name" \
    "select distinct length(extract_arg(arg_set_id, 'text')) from slice where name = 'wordy'")"

FXTPROF_BUDGET=20000 traced flood.fxt ./hazards flood
assert_equal "within a small budget" "within budget
give -> take, the same item
async pairs are whole
rare
wave:height:0 -1000.0 1000.0
wave:real:0 -2.5 1.5" "$(answers flood.fxt \
    "select 'within budget' where (select count(*) from slice) + (select count(*) from counter)
        + 2 * (select count(*) from flow) between 1000 and 20020" \
    "select distinct a.name || ' -> ' || b.name || iif(extract_arg(a.arg_set_id, 'n') =
            extract_arg(b.arg_set_id, 'n'), ', the same item', '')
        from flow join slice a on slice_out = a.id join slice b on slice_in = b.id
        where a.category = 'app'" \
    "select 'async pairs are whole' from slice where name = 'queued'
        group by name having count(*) > 50 and min(dur) > 0" \
    "select name from slice where name = 'rare'" \
    "select name || ' ' || min(value) || ' ' || max(value) from counter
        join counter_track t on track_id = t.id where name like 'wave%' group by name")"

assert_equal "control, untraced" "0 0" "$(./hazards ask)"
assert_equal "a snapshot and an alert" "1 1" \
    "$(FXTPROF_MODE=circular FXTPROF_SNAPSHOT_INTERVAL=0 traced ask.fxt ./hazards ask)"
wait_until test -e ask.1.fxt -a -e ask.2.fxt
assert_equal "calls in the snapshot" 1 "$(calls_of ask.1.fxt leaf)"
assert_match "the alert's snapshot" overload "$(fxtprof dump ask.2.fxt)"
assert_equal "a snapshot that is declined" "0 1" \
    "$(FXTPROF_MAX_SNAPSHOTS=0 traced none.fxt ./hazards ask)"
