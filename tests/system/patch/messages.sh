#!/bin/bash
# What the exit message and the reports say of patching, and of each thing that prevents it.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need_x86_64

build obstacles obstacles.c -pie -fPIE -ldl -Wl,--build-id
CHOSEN='main,work,never_called,without_unwind_table,like_the_unwinder'
LEFT_ALONE="like_the_unwinder: it does not return to its caller in the usual way, without_unwind_table: it has no unwind table"

# unpatched [TRACE]
unpatched() {
    rows "${1:-t.fxt}" unpatched '"\(.function): \(.reason)"'
}

# assert_warns REGEX: the exit message has one warning, which the report repeats.
assert_warns() {
    assert_equal "warnings in: $MESSAGES" 1 "$(matching -c warning <<<"$MESSAGES")"
    assert_match "the exit message" "warning: $1" "$MESSAGES"
    assert_match "the report" "warning: $1" "$(fxtprof report t.fxt)"
}

assert_only_heap_recorded() {
    assert_equal "the calls" "" "$(counts t.fxt)"
    assert_equal "the allocation" work "$(rows t.fxt heap 'select(.bytes == 4321) | .function')"
}

echo "== a program without calls is pointed to -P, unless that was given"
record ./obstacles plain
assert_match "the exit message" "record with -P auto" "$MESSAGES"
assert_no_match "the exit message" patched "$MESSAGES"
for command in report tree; do assert_match "$command" "-P auto" "$(fxtprof $command t.fxt)"; done
assert_match "the empty view" "No function is listed" "$(fxtprof report t.fxt --by unpatched)"
record -P never_called ./obstacles plain
assert_match "the exit message" "no patched function was called.*patched 1 function"$'\n' "$MESSAGES"
assert_no_match "the advice" "-P|unpatched" "$MESSAGES $(fxtprof report t.fxt) $(fxtprof tree t.fxt)"

echo "== functions that are left alone"
record -P "$CHOSEN" ./obstacles plain
assert_equal "the calls" "main 1, work 1" "$(counts t.fxt)"
assert_match "the exit message" "patched 3 functions, and left 2 alone: .fxtprof report --by unpatched" "$MESSAGES"
assert_equal "the reasons" "$LEFT_ALONE" "$(unpatched)"
assert_match "the header" "3 functions patched; 2 left alone" "$(fxtprof report t.fxt)"
assert_match "the text" "without_unwind_table +it has no unwind table" "$(fxtprof report t.fxt --by unpatched)"
assert_match "the CSV" "^function,reason,source,module"$'\n'"like_the_unwinder,it does not [^,]*,[^,]*/obstacles.c:[0-9]+,[^,]*/obstacles"$'\n' \
    "$(fxtprof report t.fxt --by unpatched --format csv)"
assert_equal "the JSON's counts" "3 2" \
    "$(fxtprof report t.fxt --format json | jq -r '.run | "\(.patched_functions) \(.unpatched_functions)"')"
assert_equal "a match" "it has no unwind table" "$(reason_for 'without_*')"

echo "== cut, merge and symbolize carry them"
fxtprof cut t.fxt --budget 1 -o cut.fxt 2>messages
assert_equal "after cut" "$LEFT_ALONE" "$(unpatched cut.fxt)"
mv t.fxt first.fxt
record -P "$CHOSEN" ./obstacles plain
fxtprof merge first.fxt t.fxt -o merged.fxt 2>messages
assert_equal "after merge" "$LEFT_ALONE" "$(unpatched merged.fxt)"
assert_match "the merged header" "3 functions patched; 2 left alone" "$(fxtprof report merged.fxt)"
mkdir symbols
strip -K _Unwind_RaiseException obstacles -o stripped
objcopy --only-keep-debug obstacles symbols/obstacles.debug
record -P auto ./stripped plain
assert_equal "a source before symbolize" "" "$(rows t.fxt unpatched '.source // empty')"
fxtprof symbolize t.fxt --debug-dir symbols -o named.fxt 2>messages
assert_match "a source after symbolize" "like_the_unwinder [^ ]*/obstacles.c:[0-9]+" \
    "$(rows named.fxt unpatched '"\(.function) \(.source)"')"

echo "== altered code"
record -P main,work,never_called ./obstacles altered
assert_warns "1 function was not patched: the code in memory differed"
assert_match "the count" "patched 2 functions" "$MESSAGES"
assert_equal "the calls" "main 1, work 1" "$(counts t.fxt)"

echo "== no room"
record -P auto ./obstacles crowded
assert_warns "obstacles was not patched: there was no memory, or no free address"
assert_only_heap_recorded

echo "== a module that is refused"
build library.so choice_library.c -shared -fPIC
objcopy --add-section .go.buildinfo="$PROGRAMS/patch/choice.h" library.so go.so
record -P 'work,library_*' ./obstacles load ./go.so
assert_warns "go.so was not patched: Go's runtime"
assert_equal "the calls" "work 1" "$(counts t.fxt)"

echo "== a module that never asks"
build bare.so choice_library.c -shared -fPIC -nostartfiles
record -P 'work,library_*' ./obstacles load ./bare.so
assert_warns "bare.so was not patched: the code may already have been running"
assert_equal "the calls" "work 1" "$(counts t.fxt)"

echo "== an inherited seccomp filter that kills for a call which patching needs"
gcc -o under_filter "$PROGRAMS/processes/under_filter.c"
FUTEX_WAKE_OP_PRIVATE=133
./under_filter second $FUTEX_WAKE_OP_PRIVATE fxtprof record -o t.fxt -P work ./obstacles plain 2>messages
MESSAGES=$(<messages)
assert_warns "obstacles was not patched: a seccomp filter"
assert_only_heap_recorded

echo "== code that may not be changed"
status=0
./obstacles mdwe true || status=$?
((status != 77)) || skip_rest kernel "code that may not be changed: MDWE is refused"
record -P work ./obstacles mdwe ./obstacles plain
assert_warns "obstacles was not patched: the system does not let code be changed"
assert_only_heap_recorded
