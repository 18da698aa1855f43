#!/bin/bash
# Past the cap on the call tree, paths fold, and the figures of functions stay exact.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

instrumented paths "$WORKLOADS/paths.c"
assert_equal "the program's output" "calls 1048575" "$(FXTPROF_BUDGET=10k traced run.fxt ./paths 19)"
assert_equal "calls of left" 524288 "$(calls_of run.fxt left)"
assert_equal "calls of right" 524287 "$(calls_of run.fxt right)"

fxtprof report run.fxt --format csv >report.csv
fxtprof tree run.fxt --format csv >tree.csv
whole=$(awk -F, '$1 == "main" { print $3 }' report.csv)
assert_equal "the sum of the functions' self times" "$whole" \
    "$(awk -F, 'NR > 1 { n += $4 } END { printf "%.0f", n }' report.csv)"
assert_equal "the sum of the paths' self times" "$whole" \
    "$(awk -F, 'NR > 1 { n += $5 } END { printf "%.0f", n }' tree.csv)"
assert_between "left's total, with recursion counted once" 1 "$whole" \
    "$(awk -F, '$1 == "left" { print $3 }' report.csv)"
assert_between "paths in the tree" 200000 251000 "$(wc -l <tree.csv)"
assert_between "folded nodes" 1 1000 "$(grep -ci folded tree.csv)"
