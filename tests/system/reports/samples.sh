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
