#!/bin/bash
# Perfetto reads what the writer writes and what cut repairs, and agrees with check.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto

problems="select count(*) from stats where value > 0 and (severity != 'info' or name glob 'f[ul][co]*')"

# More names and threads than the tables hold, and providers that take turns.
awk 'BEGIN {
    for (i = 0; i < 40000; i++) {
        if (i % 1000 == 0) print "provider 2 q\nslice 5000", i, i + 1, "second\nprovider 1 p"
        print "slice", 1000 + i % 700, i, i + 1, "f" i
    }
}' | make_trace tables.fxt
assert_equal "slices with their own name and thread" $'40000\t40\t0' "$(sql tables.fxt "
    select sum(s.name = 'f' || ts and tid = 1000 + ts % 700), sum(s.name = 'second' and tid = 5000), ($problems)
    from slice s join thread_track k on s.track_id = k.id join thread using (utid)")"

# No magic record, zero words, a large record and two gzip members; then a range of it.
make_trace sound.fxt 'children-first 101 3000 1'
{
    words 21 3b9aca00 0 0 | gzip
    { words 1000002000f 0 ffe8; head -c 65512 /dev/zero; tail -c +9 sound.fxt; } | gzip
} >broken.fxt
fxtprof cut broken.fxt --from 20us --to 30us -o repaired.fxt
assert_match "check of the repair" '([0-9]+) slices in ([0-9]+) levels' "$(fxtprof check repaired.fxt)"
assert_equal "the repaired trace" "${BASH_REMATCH[1]}"$'\t'"${BASH_REMATCH[2]}"$'\tf0\t0\t0' "$(sql repaired.fxt "
    select count(*), max(depth) + 1, (select group_concat(name) from slice where depth = 0),
        (select count(*) from slice c join slice p on c.parent_id = p.id where c.ts + c.dur > p.ts + p.dur), ($problems)
    from slice")"

{
    printf '%s\n' 'slice 101 10 20 child' 'slice 101 10 30 parent' 'slice 102 30 10 backwards' \
        'flow-begin 103 10 1' 'slice 103 10 30 late' 'slice 104 10 30 a' 'flow-end 104 20 2'
    for i in {1..255}; do echo "slice 105 $i $((1000 - i)) deep"; done
} | make_trace faulty.fxt
assert_equal "what Perfetto makes of the faults" \
    $'1\t254\tflow_end_without_start,flow_no_enclosing_slice,fuchsia_invalid_event' "$(sql faulty.fxt "
    select (select depth from slice where name = 'parent'), (select max(depth) from slice),
        (select group_concat(name) from (select name from stats where value > 0 and name glob 'f[ul][co]*' order by 1))")"
refuses 1 'before it starts.*child for the parent.*in no slice.*without having begun' check faulty.fxt
