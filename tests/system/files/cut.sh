#!/bin/bash
# cut keeps what was asked for, and what it writes is sound.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"

# Cuts in.fxt to out.fxt, which must pass check.
cut_it() {
    fxtprof cut in.fxt -o out.fxt "$@" 2>said || fail "cut $*: $(<said)"
    fxtprof check out.fxt >verdict || fail "cut $*: $(<verdict)"
}

slices() {
    fxtprof dump "$1" | awk -F '[ ="]+' '$3 == "complete" {print $11 ":" $5 "+" $13}'
}

# keeps EXPECTED OPTION...
keeps() {
    cut_it "${@:2}"
    assert_equal "cut ${*:2}" "$1" "$(slices out.fxt | sort | xargs)"
}

make_trace in.fxt 'provider 1 p' 'slice 101 1200 1300 leaf' 'slice 101 1100 1500 work(int)' \
    'slice 101 1600 1650 leaf' 'slice 101 1000 2000 main' 'slice 102 1400 1900 wait' \
    'flow-begin 101 1250 9' 'flow-end 102 1800 9' 'provider 2 q' 'slice 200 1700 1710 child' \
    'thread 102 waiter' 'process 200 helper' 'switch 102 1450 0' 'profile 0 note'

everything='child:1700+10 leaf:1200+100 leaf:1600+50 main:1000+1000 wait:1400+500 work(int):1100+400'
keeps "$everything"
assert_equal "profile and flow of a plain copy" "1 2" "$(count_records out.fxt blob) $(count_records out.fxt flow)"
keeps 'leaf:1250+50 main:1250+200 wait:1400+50 work(int):1250+200' --from 250ns --to 0.45µs
assert_equal "profile and half a flow in a part" "0 0" "$(count_records out.fxt blob) $(count_records out.fxt flow)"
keeps 'leaf:1600+50 main:1500+200 wait:1500+200' --absolute --from 1500ns --to 1700ns --process 100
keeps 'wait:1400+500' --thread 'wait*'
assert_equal "the thread's switch" 1 "$(count_records out.fxt switch)"
keeps 'child:1700+10 wait:1400+500' --thread 102 --thread 200
keeps 'child:1700+10' --process helper
keeps 'leaf:1200+100 work(int):1100+400' --function work
keeps 'leaf:1200+100 leaf:1600+50 wait:1400+500' -f leaf -f wait
assert_equal "a flow with both its slices" 2 "$(count_records out.fxt flow)"
keeps 'main:1000+1000 wait:1400+500' --budget 2
assert_equal "profile after thinning" 1 "$(count_records out.fxt blob)"

fxtprof cut - <in.fxt >piped.fxt 2>/dev/null
assert_equal "through pipes" "$everything" "$(slices piped.fxt | sort | xargs)"
fxtprof cut in.fxt 2>/dev/null
[[ -s in-cut.fxt ]] || fail "no default output"
refuses 1 'no event is selected' cut in.fxt --function absent -o none.fxt
[[ ! -e none.fxt ]] || fail "a failed cut left a file"
refuses 2 'takes a time' cut in.fxt --from 5
refuses 2 'takes a number' cut in.fxt --budget 0
refuses 2 'later than' cut in.fxt --from 2s --to 1s

# Begin and end events stay in pairs, whatever their order.
make_trace in.fxt 'end 101 900' 'end 101 30' 'begin 101 20 short' 'begin 101 100 long' 'end 101 800' \
    'slice 101 200 700 inner' 'begin 101 0 outer' 'end 101 950'
events() { fxtprof dump out.fxt | awk '/^ *[0-9]+  (begin|end|complete) / {print $2, $3}' | xargs; }
cut_it --budget 2
assert_equal "pairs by budget" "end time=900 begin time=100 end time=800 begin time=0" "$(events)"
cut_it --from 300ns --to 400ns
assert_equal "pairs by time" "begin time=300 begin time=300 complete time=300 end time=400 end time=400" "$(events)"
cut_it --function long
assert_equal "pairs by function" "begin time=100 end time=800 complete time=200" "$(events)"

# The budget keeps exactly the longest, whichever way the tree is written.
for order in children-first parents-first; do
    make_trace in.fxt "$order 101 50000 3"
    cut_it --budget 5k
    count=$(count_records out.fxt complete)
    assert_between "slices kept" 4900 5000 "$count"
    assert_equal "the longest, $order" "$(slices in.fxt | sort -t+ -k2nr | sed -n "1,${count}p" | sort | cksum)" \
        "$(slices out.fxt | sort | cksum)"
    cut_it --absolute --from 700us --to 710us
    assert_equal "a range in the middle, $order" \
        "$(slices in.fxt | awk -F'[:+]' '$2 < 710000 && $2 + $3 > 700000 || $2 == 710000 && !$3' | wc -l)" \
        "$(count_records out.fxt complete)"
done

for i in {1..500}; do echo "slice 101 ${i}0 ${i}5 same"; done | make_trace in.fxt
cut_it --budget 100
assert_equal "slices of one length" 100 "$(count_records out.fxt complete)"

# Each child ties with its parent, comes first in the file, and is on one of two threads.
for i in {1..500}; do
    thread=$((101 + i % 2)) start=$((10 ** 12 + i * 1000000))
    echo "slice $thread $((start + 1)) $((start + 100001)) child"
    echo "slice $thread $start $((start + 100002)) parent"
    ((i > 200)) || echo "slice 103 $start $((start + 500000)) long"
done | sed '1i slice 101 1 2 early' | make_trace in.fxt
cut_it --budget 301
assert_equal "ties fill the budget, each with its parent" "50 child 200 long 51 parent" \
    "$(slices out.fxt | cut -d : -f 1 | sort | uniq -c | xargs)"

for i in {1..20}; do echo "begin 101 $i endless"; done | make_trace in.fxt
cut_it --budget 5
assert_match "more slices without an end than fit" 'too small even for the slices that never end$' "$(<said)"

# An asynchronous span is clipped, and stays or goes whole.
for i in {1..50}; do printf '%s\n' "async-begin 101 $i $i job" "async-end 102 $((i + 100)) $i job"; done | make_trace in.fxt
cut_it --absolute --from 60ns --to 70ns --thread 101
assert_equal "clipped spans" "50 50" "$(count_records out.fxt 'async-begin time=60') $(count_records out.fxt 'async-end time=70')"
cut_it --budget 21
assert_between "spans within the budget" 5 10 "$(count_records out.fxt async-begin)"
assert_equal "their ends" "$(count_records out.fxt async-begin)" "$(count_records out.fxt async-end)"

# Calls cannot push out a flow between tiny slices, a counter's extremes or all of the instants.
{
    echo 'children-first 101 20000 1'
    printf '%s\n' 'slice 102 10 12 unlock' 'flow-begin 102 11 1' 'slice 103 20 22 lock' 'flow-end 103 21 1'
    for i in {1000..3999}; do
        echo "counter 101 $i $((i == 2345 ? 9999 : i == 3456 ? 1 : 500 + i % 7))"
        echo "instant 104 $i tick"
    done
} | make_trace in.fxt
cut_it --budget 1000
assert_between "events in all" 950 1000 "$(count_records out.fxt '\(complete\|flow\|counter\|instant\)')"
assert_equal "flow events" 2 "$(count_records out.fxt flow)"
assert_equal "extremes" 2 "$(count_records out.fxt 'counter.*: \(9999\|1\)}')"
assert_equal "instants" 100 "$(count_records out.fxt instant)"

make_trace whole.fxt 'slice 101 1 2 before'
{ cat whole.fxt; words 4 1 2; } >in.fxt
keeps 'before:1+1'
assert_match "damage" 'keeping what comes before' "$(<said)"
