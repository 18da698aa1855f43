#!/bin/bash
# check finds each fault that Perfetto would reject or misread, and cut repairs it with the least
# loss.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perfetto/lib.sh
source "$SOURCE_DIR/tests/perfetto/lib.sh"
need_perfetto

declare -A expected

# mends NAME REGEX EXPECTED [LINE...]: check says REGEX of NAME.fxt, which the lines make if there
# are any. Perfetto is to find EXPECTED in what cut makes of it.
mends() {
    (($# == 3)) || make_trace "$1.fxt" "${@:4}"
    refuses 1 "$2" check "$1.fxt"
    fxtprof cut "$1.fxt" --budget all -o "$1.mended" 2>/dev/null
    fxtprof cut - --budget all <"$1.fxt" 2>/dev/null | fxtprof check - >verdict || fail "$1: $(<verdict)"
    expected[$1]=$3
}

mends times 'past 2\^63.*past 2\^63.*CPU 4096' 'a:10+20@0' 'slice 101 10 30 a' \
    'slice 101 15 9223372036854775828 late' 'instant 101 18446744073709551615 later' 'switch 0 5 101 4096'
mends overlap 'ends after it' 'a:10+20@0 c:12+2@1' 'slice 101 10 30 a' 'slice 101 12 14 c' 'slice 101 20 40 b' \
    'flow-begin 101 13 1' 'flow-end 101 25 1'
mends children_first 'takes the child' 'a:10+30@0 b:10+20@1 c:10+10@2' \
    'slice 101 10 20 c' 'slice 101 10 30 b' 'slice 101 10 40 a'
mends late_end 'ends after it' 'a:10+10@0 b:20+10@0' 'begin 101 10 a' 'slice 101 20 30 b' 'end 101 20'
mends no_end 'ends after it' 'a:10+20@0 c:40+10@0' 'slice 101 10 30 a' 'begin 101 20 b' 'slice 101 40 50 c'
mends misplaced 'ties it to a later one.*ties it to a later one' 'a>b a:10+40@0 b:60+30@0 child:20+5@1 tick:65+0@1' \
    'slice 101 20 25 child' 'flow-begin 101 30 1' 'slice 101 10 50 a' \
    'slice 101 60 90 b' 'instant 101 65 tick' 'flow-end 101 70 1'
mends broken_flows 'in no slice.*never ends.*without having begun' 'a>b a:10+10@0 b:30+10@0' \
    'slice 101 10 20 a' 'slice 102 30 40 b' 'flow-begin 101 15 1' 'flow-step 102 35 1' 'flow-end 101 50 1' \
    'flow-begin 101 16 2' 'flow-end 102 36 3'
mends async 'cannot be nested.*has no begin event' 'job:10+20@0 job:20+30@0' 'async-begin 101 10 1 job' \
    'async-begin 201 20 1 job' 'async-end 101 30 1 job' 'async-end 201 50 1 job' 'async-end 101 60 2 job'
mends switches 'scheduling: .* after a later one' 'Running:10+10 S:20+-1' 'switch 101 20 0' 'switch 0 10 101'

for ((i = 1; i <= 300; i++)); do echo "slice 101 $i $((1000 - i)) f"; done | make_trace deep.fxt
mends deep 'depth: ' "$(for ((i = 1; i <= 255; i++)); do echo "f:$i+$((1000 - 2 * i))@$((i - 1))"; done | sort | xargs)"

# The magic record with a wrong bit, a slice, and counters with a pointer and with an unknown type.
{
    words 0016547846040011 21 3b9aca00
    words 8001000000040064 a 1 2 61 14
    words 0000000000210084 b 1 2 0000000500000011 27 0 0
    words 0000000000110064 c 1 2 1f 0
} >values.fxt
mends values 'magic record is damaged.*not a number.*unknown type' 'a:10+10@0 5.0'

views ./*.mended
for name in "${!expected[@]}"; do
    assert_equal "$name" "${expected[$name]}" "$(awk -F'\t' '
        $1 == "slice" { print $3 ":" $4 "+" $5 "@" $6 }
        $1 == "arrow" { print $3 ">" $7 }
        $1 == "state" { print $3 ":" $4 "+" $5 }
        $1 == "counter" { counters = counters $4 "\n" }
        $1 == "problem"
        END { printf "%s", counters }' "$name.mended.rows" | xargs)"
done

# Any bit of the heap flame graph matters.
"$BUILD_DIR/tests/tools/sample_trace" everything >whole.fxt
read -r offset < <(fxtprof dump whole.fxt | awk '/name="fxtprof.heap" type=3/ { print $1 + 20 }')
printf '\177' | dd of=whole.fxt bs=1 seek="$offset" conv=notrunc status=none
refuses 1 'the heap flame graph is damaged' check whole.fxt
fxtprof cut whole.fxt -o out.fxt 2>/dev/null
assert_equal "blobs of the heap and the profile" "0 1" \
    "$(count_records out.fxt 'blob.*fxtprof.heap') $(count_records out.fxt 'blob.*fxtprof.profile')"
