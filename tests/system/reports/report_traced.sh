#!/bin/bash
# Reports of real runs, against Perfetto, uftrace and a workload whose shares are known.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
need perl
export FXTPROF_QUIET=1

# Being preempted only ever adds time, so the least of several short runs is nearest the truth.
instrumented shares "$WORKLOADS/shares.c"
for _ in {1..12}; do
    traced shares.fxt ./shares 60 >/dev/null
    columns 1,4,11 report shares.fxt --exclude main
done >shares.csv
ranking() { sort -t, -n -k"$1,$1" shares.csv | awk -F, '!seen[$1]++ { print $1 }' | xargs; }
assert_match "raw times, from the least" 'medium.* tiny' "$(ranking 2)"
assert_equal "corrected times, from the least" "tiny medium large" "$(ranking 3)"

instrumented calls "$WORKLOADS/calls.c"
FXTPROF_BUDGET=all traced all.fxt ./calls 16 2 >/dev/null
FXTPROF_BUDGET=1000 traced few.fxt ./calls 16 2 >/dev/null
counts=$(columns 1,2 report all.fxt | sort)
assert_equal "counts under a small budget" "$counts" "$(columns 1,2 report few.fxt | sort)"
assert_equal "a replay has every call" "$(columns 2 report all.fxt --match fib)" \
    "$(fxtprof tree --replay all.fxt | grep -c ' fib$')"
assert_status 0 fxtprof diff all.fxt few.fxt --fail-above 0% --on calls -o diff.txt

assert_agrees_with_events all.fxt

# Half of these calls are leaves of nearly one duration, and the threshold falls among them.
FXTPROF_BUDGET=40k FXTPROF_CATEGORIES=function traced tied.fxt ./calls 22 >/dev/null
assert_between "calls that tie fill the budget" 39800 40000 "$(fxtprof dump tied.fxt | grep -c 'name="fib"')"
fxtprof cut tied.fxt --budget 30k -o cut.fxt 2>/dev/null
assert_between "and that of cut" 29800 30000 "$(fxtprof dump cut.fxt | grep -c 'name="fib"')"

need_perfetto
assert_agrees_with_perfetto all.fxt "category = 'function'"

need uftrace
uftrace record --no-libcall --no-event -d uftrace.data ./calls 16 2 >/dev/null
assert_equal "counts against uftrace" \
    "$(uftrace report -d uftrace.data -f call | awk 'NR > 2 { print $2 "," $1 }' | sort)" "$counts"
