#!/bin/bash
# --through charges functions to their callers, in every view of stacks.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
example_samples | sampled t.fxt
"$BUILD_DIR/tests/tools/example_trace" profile render 1 >calls.fxt

assert_equal "functions" $'parse,66,66\nrender,25,34\n[fxtprof],9,9\nmain,0,100' \
    "$(columns 1-3 report t.fxt --by cpu --through peek --through '*kernel*')"
assert_equal "the calling lines" $'/src/app.c:3,main,66\n/src/app.c:32,render,24' \
    "$(columns 1-3 report t.fxt --by line --through 'p*,module:nothing,*kernel*,*fxtprof*' --top 2)"
assert_equal "callees move up" $'main;peek 50000000\nmain;[kernel] 15000000' \
    "$(fxtprof flame t.fxt --through parse,render --format folded | matching -E 'peek|kernel')"
assert_equal "the outermost stays" main,100 "$(columns 1,2 report t.fxt --by cpu --through '*')"
assert_equal "diff" parse,66000000 "$(columns 1,21 diff t.fxt t.fxt --through peek --match parse)"

assert_equal "the heap" $'main,900\nrender,130' "$(columns 1,2 report calls.fxt --by heap --through parse)"
assert_no_match "locks" 'std::' "$(fxtprof report calls.fxt --by lock-stack --through 'std::*')"

echo "== call paths keep their corrected totals"
totals=$(columns 1,6 tree calls.fxt --depth 2)
assert_equal "totals" "$totals" "$(columns 1,6 tree calls.fxt --through peek)"
assert_equal "self" "$(tail -n 2 <<<"$totals")" "$(columns 1,7 tree calls.fxt --through peek | tail -n 2)"
assert_equal "callers" $'peek,1001000\nmain,1001000' \
    "$(columns 1,3 tree calls.fxt --callers peek --through parse,render)"

echo "== mistakes"
assert_match "no match" 'matches nothing' "$(fxtprof tree t.fxt --through absent 2>&1)"
assert_status 1 fxtprof tree t.fxt --through @absent
assert_status 2 fxtprof report t.fxt --by thread --through peek
assert_status 2 fxtprof convert t.fxt -o t.json --through peek
