#!/bin/bash
# report, tree and diff on a stored profile whose figures are known: see unit/analysis/example.c.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need python3 script

example() { "$BUILD_DIR/tests/tools/example_trace" profile "$@"; }
columns() { fxtprof "${@:2}" --format csv 2>/dev/null | cut -d, -f"$1"; }
on_terminal() { TERM=xterm script -qec "$1" /dev/null </dev/null | tr -d '\r'; }

example render 1 >app.fxt
example render 2 >slower.fxt
example render 1 partial >partial.fxt

assert_equal "by function" "function,calls,total_ns,self_ns,min_ns,max_ns,corrected_total_ns,corrected_self_ns
render,10,46000000,45000000,4600000,4600000,45969900,44979900
peek,1001000,53000000,53000000,52,1000,42990000,42990000
parse,100,84000000,32000000,840000,840000,51999000,9999000
main,1,135000000,5000000,135000000,135000000,102966690,4997790" "$(columns 1-6,10,11 report app.fxt)"
assert_equal "raw ranking" $'function\npeek' "$(columns 1 report app.fxt --raw --top 1)"
assert_equal "sort and patterns" $'function\nparse\nrender' \
    "$(columns 1 report app.fxt --sort raw-total --match 'p*' --match render --exclude '?eek')"
assert_equal "by module" "/bin/app,1001111,135000000" "$(columns 1-3 report app.fxt --by module | tail -n +2)"
assert_equal "by file" "/src/app.c,1001111" "$(columns 1,2 report app.fxt --by file | tail -n +2)"
assert_equal "by thread" $'app,1001111,100\nrender,0,101' "$(columns 1,2,6 report app.fxt --by thread | tail -n +2)"
assert_equal "by process" "app,1001111,2" "$(columns 1,2,6 report app.fxt --by process | tail -n +2)"

assert_equal "by lock" "lock,waits,wait_ns,waiter,holder,kind
cache_lock,10,20000000,parse,render,contention
work_ready,2,50000000,render,parse,condition
right,1,3000000,parse,render,deadlock
left,1,4000000,render,parse,deadlock
left,1,1000000,render,,stuck" "$(columns 1-5,7 report app.fxt --by lock)"
assert_equal "by lock and stack" $'waits\n7\n3' "$(columns 2 report app.fxt --by lock-stack -m cache_lock)"
text=$(fxtprof report app.fxt --by lock)
assert_match "the cycle" 'Deadlock: thread 100 → right → thread 101 → left → thread 100' "$text"
assert_match "the holder's line" 'released by +render +app.c:33' "$text"
assert_match "conditions apart" 'Contention.*cache_lock.*Conditions.*work_ready' "$text"
assert_match "the head" 'Time +145 ms.*peak 78.1 KiB.*worst is cache_lock.*Lost +events dropped' "$text"

assert_equal "by heap" "function,allocations,bytes,leaked_bytes,peak_percent,short_lived,estimated
parse,1000,100000,100,75.000,300,false
render,30,30000,25000,25.000,0,false" "$(columns 1-4,7,8,10 report app.fxt --by heap)"
assert_equal "by heap and stack" '100,"main (app.c:42);render (app.c:33);parse (app.c:24)"' \
    "$(columns 4,11 report app.fxt --by heap-stack | tail -n 1)"

assert_match "muted, in a window" 'Window .*peek \[muted\]' "$(fxtprof report partial.fxt)"
assert_match "a window in CSV" 'only a window' "$(fxtprof report partial.fxt -f csv 2>&1 >/dev/null)"
assert_match "estimates" 'figures are estimates' "$(fxtprof report partial.fxt --by heap)"

assert_equal "tree" "\
 share    total  raw total     self      calls  function
100.0%   103 ms     135 ms  5.00 ms          1  main
 50.5%  52.0 ms    84.0 ms  10.0 ms        100  ├ parse
 40.8%  42.0 ms    52.0 ms  42.0 ms  1,000,000  │ └ peek
 44.6%  46.0 ms    46.0 ms  45.0 ms         10  └ render
… and 1 more; --top 0 lists all" "$(fxtprof tree app.fxt --top 4 | tail -n +2)"
assert_equal "callers" $'peek,0,1001000\nparse,1,1000000\nrender,1,1000' \
    "$(columns 1-3 tree app.fxt --callers peek --depth 2 | tail -n +2)"
assert_equal "long calls" $'function\nmain\nparse' "$(columns 1 tree app.fxt --min-duration 50ms)"
assert_match "a mistyped function" 'did you mean parse' "$(assert_status 1 fxtprof tree app.fxt -c pares 2>&1)"

assert_match "diff" $'Slower\n[^\n]*\n45.0 ms +90.0 ms +45.0 ms +\\+100.0% +render\n' \
    "$(fxtprof diff app.fxt slower.fxt)"
assert_match "diff reversed" $'Faster\n.*-50.0% +render' "$(fxtprof diff slower.fxt app.fxt)"
judged() { assert_status "$1" fxtprof diff "${@:2}" -o verdict.txt; }
judged 0 app.fxt app.fxt --fail-above 0% --on time,calls,allocations,bytes
judged 0 slower.fxt app.fxt --fail-above 10%
judged 1 app.fxt slower.fxt --fail-above 90%
assert_match "a failing diff keeps its output" Slower "$(cat verdict.txt)"
judged 0 app.fxt slower.fxt --fail-above 110%
judged 0 app.fxt slower.fxt --fail-above 10% --exclude render
judged 0 app.fxt slower.fxt --fail-above 10% --on calls
judged 1 app.fxt slower.fxt --fail-above 10% --on allocations
judged 1 app.fxt slower.fxt --fail-above 10% --match no_such_function
judged 2 app.fxt slower.fxt --fail-above soon

name=$'=cmd("a,b")\e]0;title\a\n\xff'
example "$name" 1 >odd.fxt
for command in "report" "report -b thread" "report -b lock-stack" "report -b heap-stack" tree "diff app.fxt"; do
    for format in text csv json; do
        # shellcheck disable=SC2086 # a command and its options
        fxtprof $command odd.fxt -f $format -o "odd.$format" 2>/dev/null
    done
    python3 - <<'PYTHON' || fail "an odd name in $command"
import csv, json
for form in "text", "csv", "json":
    text = open("odd." + form, encoding="utf-8").read()
    assert "cmd(" in text and "\x1b" not in text and "\a" not in text
rows = list(csv.reader(open("odd.csv", encoding="utf-8")))
assert len({len(row) for row in rows}) == 1
assert not any(cell.startswith("=") for row in rows for cell in row)
objects = json.load(open("odd.json", encoding="utf-8"))["rows"]
assert len(objects) == len(rows) - 1 and list(objects[0]) == rows[0]
assert any('=cmd("a,b")\x1b]0;title\a\n\ufffd' in row.values() for row in objects)
PYTHON
done

example "$(printf 'long_name_%.0s' {1..30})" 1 >long.fxt
assert_match "colour on a terminal" $'\e\\[' "$(on_terminal 'fxtprof report long.fxt')"
for width in 60 80 132; do
    NO_COLOR=1 COLUMNS=$width on_terminal 'fxtprof report long.fxt; fxtprof tree long.fxt' >screen.txt
    assert_no_match "colour in spite of NO_COLOR" $'\e' "$(<screen.txt)"
    assert_between "the widest line" $((width - 2)) "$width" "$(LC_ALL=C.UTF-8 wc -L <screen.txt)"
done

assert_match "a mistyped column" 'did you mean calls' "$(assert_status 2 fxtprof report app.fxt --sort cals 2>&1)"
assert_status 2 fxtprof report app.fxt --by locks
assert_status 2 fxtprof report app.fxt --top -1
for command in report tree flame "diff slower.fxt"; do
    # shellcheck disable=SC2086 # a command and its options
    assert_status 2 fxtprof $command app.fxt -o ./app.fxt
done
assert_equal "standard input" "$(columns 1- report app.fxt)" "$(gzip <app.fxt | columns 1- report -)"

# Reading ends with the profile, so what follows it cannot matter.
assert_equal "an endless trace" "$(columns 1- report app.fxt)" \
    "$(until_closed cat app.fxt /dev/zero | columns 1- report -)"
