#!/bin/bash
# Peaks and leaks in diff, and in the flame graph of every version of Perfetto.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
need perl
export FXTPROF_QUIET=1

instrumented leaks "$PROGRAMS/reports/leaks.c"
for late in 1 2 5000 600000; do FXTPROF_BUDGET=1k traced $late.fxt ./leaks $late; done

# judged STATUS AFTER OPTION...
judged() {
    assert_status "$1" fxtprof diff 1.fxt "$2.fxt" --fail-above 10% "${@:3}" >shown 2>verdict
}
judged 1 5000 --on leaked
assert_match "the verdict" 'leaked of the whole run grew.*leaked of leak_late grew' "$(<verdict)"
assert_match "the leak is shown" $'Leaked +977 KiB → 1.43 MiB.*Leaked more\n[^\n]*\n[^\n]*leak_late' "$(<shown)"
judged 0 5000 --on peak
judged 1 600000 --on peak
judged 1 2 --on calls
judged 0 2 --on calls,leaked --ignore-below 101
assert_no_match "a change below the floor" leak_late "$(sed -n '/^Called/,$p' shown)"
judged 1 2 --on leaked --ignore-below 100
judged 1 5000 --on leaked --ignore-below 64KiB
judged 1 5000 --on calls --ignore-below 1MiB
judged 1 5000 --on calls --ignore-below 100 --ignore-below 1MiB
judged 0 5000 --on leaked --ignore-below 1MiB --ignore-below 100
judged 0 5000 --on ' Peak, leaked' --ignore-below '1 M'
judged 2 2 --ignore-below lots
assert_match "a bad floor" "accepts a count or a size.*'lots'" "$(<verdict)"
mv "$(without_profile 1.fxt)" bare.fxt
judged 1 bare --on leaked
assert_match "a trace without allocations" "cannot judge leaked" "$(<verdict)"
assert_equal "the columns, whatever the floor" "0,0,100,200" \
    "$(columns 14,15,17,18 diff 1.fxt 2.fxt --match leak_late --ignore-below 1M)"

need_perfetto
assert_equal "unreleased at each snapshot, up to v53" $'53428800\n1000100' "$(sql 1.fxt "
    select sum(size) from (select distinct ts from heap_profile_allocation) snapshot
    join heap_profile_allocation a on a.ts <= snapshot.ts group by snapshot.ts")"
# From v54, a snapshot has only its own rows, and nothing unreleased where a stack's count fell.
assert_equal "unreleased and total at each snapshot, from v54" $'53428800\t53428800\n1000100\t53428900' \
    "$(sql 1.fxt "
    select sum(iif(blocks > 0, bytes, 0)), sum(allocated) from (
        select ts, sum(count) as blocks, sum(size) as bytes, sum(max(size, 0)) as allocated
        from heap_profile_allocation group by ts, heap_name, callsite_id) group by ts")"
