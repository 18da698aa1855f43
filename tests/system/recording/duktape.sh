#!/bin/bash
# A real program, which throws by longjmp: exact counts, and a budgeted timeline that is still right.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need_perfetto
[[ -f /usr/share/duktape/duktape.c ]] || skip package "duktape-dev is not installed"

OPTIMIZE=-O0 instrumented script "$WORKLOADS/script.c" -I/usr/share/duktape \
    /usr/share/duktape/duktape.c -lm
gcc -O2 -D_GNU_SOURCE -shared -fPIC -o counter.so "$PROGRAMS/recording/entry_counter.c"

budget=50000
FXTPROF_BUDGET=$budget FXTPROF_OUTPUT=run.fxt LD_PRELOAD="./counter.so $LIBRARY" ./script 5 \
    >traced.out 2>messages
assert_equal "the program's output" "$(./script 5)" "$(head -n 1 traced.out)"
fxtprof report run.fxt --format csv >report.csv
entries=$(awk '$1 == "entries" { print $2 }' traced.out)
assert_equal "the sum of the calls column" "$entries" "$(awk -F, 'NR > 1 { n += $2 } END { print n }' report.csv)"
assert_match "the exit message" " $entries calls seen" "$(<messages)"
fxtprof check run.fxt
assert_opens run.fxt

assert_equal "the last call's path, after five throws" "main>duk_destroy_heap 1" \
    "$(profile_paths run.fxt | grep 'duk_destroy_heap [0-9]')"

sql run.fxt "select name, max(dur) from slice where category = 'function' group by name
    union all select '~calls', count(*) from slice where category = 'function'
    union all select '~events', (select count(*) from slice where category != 'fxtprof') +
        (select count(*) from counter) + 2 * (select count(*) from flow)
    union all select '~roots', count(*) from slice where category = 'function' and depth = 0" |
    LC_ALL=C sort >perfetto.tsv
total() { awk -v name="~$1" '$1 == name { print $2 }' perfetto.tsv; }
assert_between "events on the timeline" $((budget * 8 / 10)) $budget "$(total events)"
assert_match "the calls kept" " $(total calls) kept" "$(<messages)"
assert_equal "calls without a parent" 1 "$(total roots)"
assert_equal "each function's slowest call" \
    "$(awk -F, -v OFS='\t' 'NR > 1 { print $1, $6 }' report.csv | LC_ALL=C sort)" "$(grep -v '^~' perfetto.tsv)"
