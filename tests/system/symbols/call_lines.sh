#!/bin/bash
# An open call in a stack has the line of its call, or says that it has only its definition.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need clang

# at FUNCTION COMMENT [MARK]: a frame at the line that has this comment.
at() {
    echo "$1 (call_lines.c:$(line_of call_lines.c "/* $2 */")${3:+, $3})"
}

# allocated BYTES: the stack of that block.
allocated() {
    fxtprof report t.fxt --by heap-stack --format json | jq -r ".rows[] | select(.bytes == $1).stack"
}

check_waits() {
    local start wait
    start="$(at main "main to wait_twice")"
    wait=$(at time_out "the wait")
    assert_equal "the waits" \
        "$start;$(at wait_twice "first wait" inlined);$wait
$start;$(at wait_twice "second wait" inlined);$(at time_out recursion);$wait" \
        "$(fxtprof report t.fxt --by lock-stack --format json | jq -r '.rows[].waiter_stack' | sort)"
}

check_allocations() {
    local last
    last=$(at allocate "in allocate")
    assert_equal "through an inlined call" \
        "$(at main "main to once");$(at once "once to inlined");$(at inlined "in inlined");$last" "$(allocated 1001)"
    assert_equal "the only call" "$(at main "main to once");$(at once "once to allocate");$last" "$(allocated 1002)"
    assert_equal "two calls" "$(at main "main to twice");$(at twice twice definition);$last" "$(allocated 2007)"
    assert_equal "a call and a pointer" \
        "$(at main "main to by_pointer");$(at by_pointer by_pointer definition);$last" "$(allocated 1006)"
    assert_equal "through a function without hooks" \
        "$(at main "main to past_unhooked");$(at past_unhooked past_unhooked);$last" "$(allocated 1007)"
    assert_equal "a call, and such a function" \
        "$(at main "main to beside_unhooked");$(at beside_unhooked beside_unhooked definition);$last" \
        "$(allocated 1009)"
}

for build in "gcc -O0" "clang -O2" "gcc -O2 -fno-plt" "gcc -O2"; do
    echo "== $build"
    $build -g -pthread -finstrument-functions -Wl,--build-id -o call_lines "$SOURCES/call_lines.c"
    record ./call_lines
    check_waits
    if can_patch "the lines of allocations"; then check_allocations; fi
done

echo "== a definition is marked wherever it shows"
assert_match "text" 'twice +call_lines.c:[0-9]+, definition' "$(fxtprof report t.fxt --by heap-stack)"
assert_match "a row's source" 'twice +call_lines.c:[0-9]+, definition.*A short-lived' \
    "$(fxtprof report t.fxt --by heap --through allocate)"
assert_match "annotate" "\? .*the definition is at call_lines.c:$(line_of call_lines.c '/* twice */')" \
    "$(fxtprof annotate t.fxt --function twice)"

echo "== stripped, and named later"
assert_symbolizes call_lines
cp named.fxt t.fxt
assert_match "a wait" "definition.;time_out .call_lines.c:$(line_of call_lines.c '/* recursion */').;time_out" \
    "$(fxtprof report t.fxt --by lock-stack --format csv)"
if can_patch "the lines of allocations"; then
    assert_equal "the only call" "$(at main "main to twice");$(at twice twice definition);$(at allocate "in allocate")" \
        "$(allocated 2007)"
fi

echo "== a hidden function may have made the call"
record --exclude inlined ./call_lines
assert_match "its caller" ';once \(call_lines.c:[0-9]+, definition\);allocate' "$(allocated 2003)"
