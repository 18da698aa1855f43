#!/bin/bash
# check finds each kind of fault, and nothing in a sound trace, in any order of events.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"

# verdict STATUS REGEX LINE...
verdict() {
    make_trace t.fxt "${@:3}"
    refuses "$1" "$2" check t.fxt
}

verdict 0 'ok: .* 3 slices in 3 levels, 1 flow' 'end 101 90' 'flow-end 101 45 1' 'slice 101 40 50 c' \
    'begin 101 20 b' 'flow-begin 101 15 1' 'slice 101 10 100 a'
verdict 0 'ok: .* in 1 level' 'slice 101 20 30 b' 'slice 101 10 20 a' 'slice 102 15 25 other'
verdict 0 'ok: .* in 2 levels' 'slice 101 10 30 parent' 'slice 101 10 20 child'
verdict 0 'offset 64: warning: .* never ends' 'begin 101 1 a'
verdict 1 'offset 104: nesting: .* inside the one at offset 64' 'slice 101 10 30 a' 'slice 101 20 40 b'
verdict 1 'takes the child for the parent' 'slice 101 10 20 child' 'slice 101 10 30 parent'
verdict 1 'ends after it' 'slice 101 10 30 a' 'begin 101 20 b' 'end 101 40'
verdict 1 'ends after it' 'begin 101 10 a' 'slice 101 20 40 b' 'end 101 30'
verdict 1 'has no begin' 'slice 101 10 30 a' 'end 101 20'
verdict 1 "'a' ends before it starts" 'slice 101 30 10 a'
verdict 1 'past 2\^63' 'instant 101 18446744073709551615 a'
verdict 1 'in no slice' 'slice 101 10 30 a' 'flow-begin 101 20 1' 'flow-end 101 31 1'
verdict 1 'in no slice' 'flow-begin 101 10 1' 'slice 101 10 30 a' 'flow-end 101 20 1'
verdict 1 'ends without having begun' 'slice 101 10 30 a' 'flow-end 101 20 1'
verdict 1 'flow 1 begins but never ends' 'slice 101 10 30 a' 'flow-begin 101 20 1'
verdict 1 'begins again' 'slice 101 10 30 a' 'flow-begin 101 20 1' 'flow-begin 101 21 1' 'flow-end 101 22 1'
verdict 0 'ok' 'instant 101 10 a' 'flow-begin 101 10 1' 'flow-end 101 10 1'
verdict 0 'ok' 'begin 101 10 a' 'begin 101 20 b' 'end 101 30' 'flow-begin 101 40 1' 'flow-end 101 41 1' 'end 101 50'
verdict 0 'warning: .* span 1 begins but never ends' 'async-begin 101 10 1 a'
verdict 0 'ok' 'async-begin 101 10 1 a' 'async-begin 101 20 1 b' 'async-end 201 30 1 a' 'async-end 101 30 1 b'
verdict 1 'async: .* no begin event' 'async-begin 101 10 1 a' 'async-end 101 20 1 b'
verdict 0 'warning: .* last run never ended' 'switch 0 10 101' 'switch 0 20 101 1'
verdict 1 'loss: a buffer of provider 3' 'provider 3 p' 'overflow 3'
verdict 1 'loss: dropped \(5 lost\)' 'profile 5 dropped'
verdict 0 'ok' 'profile 0 harmless'

nest() { for ((i = $1; i > 0; i--)); do echo "slice 101 $i $((1000 - i)) f"; done; }
nest 255 | make_trace t.fxt
refuses 0 'in 255 levels' check t.fxt
nest 256 | make_trace t.fxt
refuses 1 'depth: ' check t.fxt

magic=0016547846040010
words "$magic" 0 >t.fxt
refuses 1 'offset 8: framing: 1 zero word' check t.fxt
words 21 3b9aca00 >t.fxt
refuses 1 'offset 0: framing: the magic' check t.fxt
words "$magic" 44 1 >t.fxt
refuses 1 'offset 8: framing: .* cut off' check t.fxt
words "$magic" 4 1 >t.fxt
refuses 1 'offset 8: framing: .* size of zero' check t.fxt
words "$magic" 0007000000000044 1 1 2 >t.fxt
refuses 1 'offset 8: reference: string 7' check t.fxt
words 1000044678541600 >t.fxt
refuses 1 'big-endian' check t.fxt
{ words "$magic" | gzip; words 21 1 | gzip; } >t.fxt
refuses 1 'first of 2 gzip' check t.fxt
{ words "$magic" 1000001000f; head -c 32760 /dev/zero; } >t.fxt
refuses 1 '32 KiB' check t.fxt

for i in {1..12}; do echo "end 101 $i"; done | make_trace t.fxt
refuses 1 'nesting: 2 more.*12 problems' check t.fxt
assert_equal "lines with --all" 13 "$(assert_status 1 fxtprof check --all t.fxt | wc -l)"

# From a pipe, check sorts every event. From a file it takes short cuts, which must change nothing.
strays() {
    awk -v seed="$1" 'BEGIN {
        srand(seed)
        for (i = 0; i < seed % 8; i++) {
            tid = 101 + int(rand() * 2); start = 1000 + int(rand() * 250000); end = start + int(2 ^ (rand() * 14))
            kind = int(rand() * 3)
            if (kind == 0) print "slice", tid, start, end, "stray"
            if (kind == 1) print "begin", tid, start, "stray\nend", tid, end
            if (kind == 2) print "flow-begin", tid, start, seed i "\nflow-end", tid, end, seed i
        }
    }'
}
findings() { { fxtprof check --all "$1" || (($? == 1)); } | cut -d: -f2-; }
faulty=0
for seed in {0..39}; do
    {
        strays "$seed"
        echo "children-first 101 12000 $seed"
        echo "parents-first 102 12000 $seed"
        ((seed % 10 != 9)) || echo "children-first 102 3000 1$seed"
        strays $((seed * 2))
    } | make_trace t.fxt
    expected=$(findings - <t.fxt)
    assert_equal "findings with seed $seed" "$expected" "$(findings t.fxt)"
    [[ $expected != *problem* ]] || faulty=$((faulty + 1))
done
assert_between "faulty traces among the 40" 10 38 "$faulty"
