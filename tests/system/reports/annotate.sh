#!/bin/bash
# annotate puts each cost beside its line, and keeps source text from acting on the terminal.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"

# rows ARGUMENT...: the numbered rows, with single spaces.
rows() {
    fxtprof annotate "$@" | matching -E '^ +[0-9?…]' | tr -s ' ' | sed 's/^ //'
}

mkdir src
{
    printf 'int parse(int n);\n\nint main(void) { return parse(1); }\n\n\n\n\n\n'
    printf 'int parse(int n)\r\n{\r\n'
    printf '\tpeek("\033[2J\377\000");\r\n'
    printf '\tn = parse(n - 1);\t// é\r\n'
    printf '\treturn n;\r\n\t// one\r\n\t// two\r\n\t// three\r\n}\r\nint after;'
} >src/app.c
example_samples | sampled t.fxt "$PWD/src/app.c"

assert_equal "the listing" '9 int parse(int n)
10 {
40.0% 11 peek("\x1b[2J\xff\x00");
20.0% 12 n = parse(n - 1); // é
26.0% 13 return n;
14 // one
15 // two
16 // three
17 }' "$(rows t.fxt --function parse)"
text=$(fxtprof annotate t.fxt --function parse)
assert_match "self and callees" $'\n {10}20.0% {5}12 {10}n = parse\\(n - 1\\); {7}//.*\n 26.0% {14}13' "$text"
assert_match "the sum" '26.0% self, 66.0% total' "$text"
assert_equal "less context" $'14 // one\n… 2 lines\n17 }' "$(rows t.fxt --function parse -C 1 | tail -n 3)"
assert_match "--top" 'and 1 more function' "$(fxtprof annotate t.fxt --function parse,main --top 1)"

echo "== what is missing"
# refusal ARGUMENT...
refusal() {
    assert_status 1 fxtprof annotate "$@" 2>&1 | tr -s ' \n' ' '
}
assert_match "a short file" 'has no line 22, so it is not the source' "$(refusal t.fxt --function peek)"
assert_match "no lines" 'lacks debug information.*15.0%' "$(refusal t.fxt --function '*kernel*')"
assert_match "no function" 'did you mean parse' "$(refusal t.fxt --function prase)"
mv src moved
assert_match "no file" 'cannot read .*src/app.c: No such file.*--source-dir.* 26.0% 13' \
    "$(refusal t.fxt --function parse)"
assert_match "--source-dir" 'return n' "$(rows t.fxt --function parse --source-dir moved)"
mkdir src
mkfifo src/app.c
assert_match "a pipe" 'not a regular file' "$(refusal t.fxt --function parse)"
assert_status 2 fxtprof annotate t.fxt

echo "== allocations and waits"
"$BUILD_DIR/tests/tools/example_trace" profile render 1 >calls.fxt
mkdir numbers
seq -f 'code%g' 50 >numbers/app.c
assert_equal "their lines" $'900 87.9 KiB 7 14.0 ms 22 code22\n23 code23\n100 9.77 KiB 24 code24' \
    "$(rows calls.fxt --function parse --source-dir numbers | sed -n 4,6p)"
assert_match "only calls" 'no sample, allocation or wait' "$(refusal calls.fxt --function peek)"
