#!/bin/bash
# The reports of samples, on figures that are easy to check by hand.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
example_samples | sampled t.fxt

assert_equal "by cpu" "function,self_samples,total_samples,self_ns,total_ns,source,module
peek,50,50,50000000,50000000,/src/app.c:21,/bin/app
parse,26,66,26000000,66000000,/src/app.c:13,/bin/app
[kernel],15,15,15000000,15000000,,/bin/app
[fxtprof],9,9,9000000,9000000,,/bin/app
main,0,100,0,100000000,/src/app.c:3,/bin/app
render,0,34,0,34000000,/src/app.c:32,/bin/app" \
    "$(fxtprof report t.fxt --by cpu --format csv | cut -d, -f1-7)"
assert_equal "by line" "source,function,samples
/src/app.c:21,peek,40
/src/app.c:13,parse,26
,[kernel],15
/src/app.c:22,peek,10
,[fxtprof],9" "$(fxtprof report t.fxt --by line --format csv | cut -d, -f1-3)"
assert_equal "JSON" '["parse",26,66]' "$(fxtprof report t.fxt --by cpu --format json |
    jq -c '.rows[1] | [.function, .self_percent + 0, .total_percent + 0]')"

echo "== choosing rows"
assert_equal "--match" $'peek\nparse' "$(columns 1 report t.fxt --by cpu --match 'p*')"
assert_equal "--sort and --top" main "$(columns 1 report t.fxt --by cpu --sort total --top 1)"
assert_equal "lines by their function" $'40\n10' "$(columns 3 report t.fxt --by line --match peek)"
assert_equal "lines by their file" $'15\n9' "$(columns 3 report t.fxt --by line --exclude file:app.c)"

echo "== what the text explains"
text=$(fxtprof report t.fxt --by cpu | tr '\n' ' ')
assert_match "the legend" '100 samples, for 100 ms.*\[fxtprof\] is.*\[kernel\] is' "$text"
assert_no_match "the legend" 'not sampled|symbolize' "$text"
echo '1 1 1 5 main:1;app+0x1a0' | sampled user.fxt app.c no-kernel
for view in cpu line; do
    text=$(fxtprof report user.fxt --by $view | tr '\n' ' ')
    assert_match "the legend" 'kernel was not sampled.*fxtprof symbolize' "$text"
    assert_no_match "the legend" '\[fxtprof\]' "$text"
done
sampled none.fxt </dev/null
assert_match "no samples" 'has no samples' "$(fxtprof report none.fxt --by cpu)"
echo '1 1 1 5' | sampled bare.fxt
assert_equal "no stack" '(unknown),5,5' "$(columns 1-3 report bare.fxt --by cpu)"

echo "== tree"
assert_equal "the tree" "main,0,100000000,0,100
parse,1,66000000,6000000,66
peek,2,40000000,40000000,40
parse,2,20000000,0,20
parse,3,20000000,20000000,20
render,1,34000000,0,34
[kernel],2,15000000,15000000,15
peek,2,10000000,10000000,10
[fxtprof],2,9000000,9000000,9" "$(columns 1,2,4,5,11 tree t.fxt)"
assert_equal "from a function" $'parse,0,66\npeek,1,40\nparse,1,20' \
    "$(columns 1,2,11 tree t.fxt --function parse --depth 2)"
assert_equal "callers" $'peek,0,50\nparse,1,40\nmain,2,40\nrender,1,10\nmain,2,10' \
    "$(columns 1,2,11 tree t.fxt --callers peek)"
assert_equal "recursion among callers" parse,66000000,26000000,66 \
    "$(columns 1,4,5,11 tree t.fxt --callers parse --depth 1)"
assert_match "the text" 'samples +function.*100 +main.*From 100 samples' "$(fxtprof tree t.fxt | xargs -0)"
assert_match "calls, when asked for" 'No calls were recorded' "$(fxtprof tree t.fxt --by time)"
assert_match "a mistake" 'did you mean peek' "$(assert_status 1 fxtprof tree t.fxt --callers peak 2>&1)"

echo "== flame"
assert_equal "folded" $'render;[kernel] 15000000\nrender;peek 10000000\nrender;[fxtprof] 9000000' \
    "$(fxtprof flame t.fxt --function render --format folded)"
assert_equal "bottom-up" "peek;parse;main 40000000
peek;render;main 10000000
parse;parse;parse;main 20000000
parse;main 6000000
[kernel];render;main 15000000
[fxtprof];render;main 9000000" "$(fxtprof flame t.fxt --bottom-up --format folded)"
assert_match "the picture" '>CPU time, bottom-up: 100 ms<.*<title>peek: 50.0 ms, 50.00%, 50 samples' \
    "$(fxtprof flame t.fxt --bottom-up)"
assert_status 1 fxtprof flame none.fxt --by cpu

echo "== diff"
# run TRACE SAMPLES...: of steady, noisy and the profiler itself.
run() {
    printf '1 1 1 %s main:1;steady:2\n2 1 1 %s main:1;noisy:3\n3 1 1 %s main:1;[fxtprof]\n' "${@:2}" |
        sampled "$1"
}
run before.fxt 1000 30 10
run same.fxt 1000 50 900
run slower.fxt 1200 30 10
assert_match "noise" 'No function changed' "$(fxtprof diff before.fxt same.fxt --fail-above 10%)"
assert_match "a slower function" 'cpu of steady grew by more than 10%: 1.00 s → 1.20 s' \
    "$(assert_status 1 fxtprof diff before.fxt slower.fxt --fail-above 10% 2>&1)"
fxtprof diff before.fxt slower.fxt --fail-above 25% --on cpu
assert_equal "CSV" steady,1000000000,1200000000 "$(columns 1,21,22 diff before.fxt slower.fxt --top 1)"
assert_match "lost samples" 'cannot judge cpu: none.fxt has no samples' \
    "$(assert_status 1 fxtprof diff before.fxt none.fxt --fail-above 10% 2>&1)"
