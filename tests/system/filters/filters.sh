#!/bin/bash
# ONLY, EXCLUDE, DEPTH and MIN_DURATION, and the forms that patterns take.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

OPTIMIZE=-O0 instrumented filtered "$PROGRAMS/filters/filtered.cpp"

calls() {
    fxtprof report run.fxt --format csv |
        sed -E '1d; s/^"?([a-z:]+)([<(].*\))?"?,([0-9]+),.*/\1=\3/' | LC_ALL=C sort | xargs
}

# expect CALLS FLAG...
expect() {
    fxtprof record -o run.fxt "${@:2}" -- ./filtered 2>messages
    assert_equal "calls with ${*:2}" "$1" "$(calls)"
}

without_wrap='descend=3 leaf=2 main=1 request=1'
for pattern in 'box::*' box::wrap 'box::wrap<int, char>(int, char)' 'b?x::wrap<*'; do
    expect "$without_wrap" --exclude "$pattern"
done
expect 'box::wrap=1 descend=3 leaf=1 request=1' --only request
expect 'descend=1 leaf=1 request=1' --only request --exclude 'box::*' --depth 2
expect 'box::wrap=1 descend=1 leaf=1 main=1 request=1' --depth 3
expect '' --exclude file:filters/filtered.cpp
expect "$without_wrap" --only 'module:filt*' --exclude 'box::*'
strip filtered -o stripped
fxtprof record -o run.fxt --exclude module:stripped -- ./stripped 2>messages
assert_match "a stripped module" " 0 calls seen" "$(<messages)"

printf '\xef\xbb\xbf# a comment\r\n  leaf  \r\n\r\ndescend, absent # another\r\n' >list
expect 'box::wrap=1 main=1 request=1' --exclude @list
assert_match "the warning" "no function matches the EXCLUDE pattern 'absent'($|"$'\n)' "$(<messages)"
assert_status 2 fxtprof record --exclude @missing -- ./filtered

expect "box::wrap=1 $without_wrap" --min-duration 100s
assert_match "the timeline" "8 calls seen, 0 kept \(those of 100 s or more\)" "$(<messages)"

has_answered() { (($(wc -l <output) == $1)); }

# begin_session [VARIABLE=VALUE...]
begin_session() {
    rm -f input
    mkfifo input
    : >output
    env FXTPROF_START=paused FXTPROF_OUTPUT=run.fxt "$@" LD_PRELOAD="$LIBRARY" ./filtered lines \
        <input >output &
    program=$!
    exec 3>input
    echo >&3
    wait_until has_answered 1
    answers=1
}

record_one_request() {
    fxtprof session start $program "$@"
    echo >&3
    wait_until has_answered $((++answers))
    fxtprof session stop $program
}

end_session() {
    exec 3>&-
    wait $program
}

# Each start of a running session has its own filters.
begin_session
record_one_request --exclude 'descend,leaf'
record_one_request --exclude '' --only leaf
record_one_request --only ''
end_session
assert_equal "calls over three starts" 'box::wrap=2 descend=3 leaf=2 main=0 request=2' "$(calls)"

# A ring is decoded only at the end, and each start's calls still get their own minimum.
for mode in streaming circular; do
    begin_session FXTPROF_MODE=$mode
    record_one_request
    record_one_request --min-duration 100s
    record_one_request
    assert_status 1 fxtprof session start $program --min-duration soon
    record_one_request --min-duration ''
    end_session
    assert_match "$mode: calls counted" ' leaf=4 ' "$(calls)"
    assert_equal "$mode: calls kept" 2 "$(fxtprof dump run.fxt | grep -c 'complete.* name="leaf')"
done
