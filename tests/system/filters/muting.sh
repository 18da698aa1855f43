#!/bin/bash
# MUTE=auto: which functions are muted, that their hooks leave the code, and that the rest stay exact.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

# muted_functions [TRACE]
muted_functions() {
    fxtprof report "${1:-run.fxt}" --format csv | awk -F, '$15 == "true" { print $1 }' | LC_ALL=C sort | xargs
}

# check [FLAG...]
check() {
    echo "== ${COMPILER:-gcc} ${OPTIMIZE:--O2} $*" >&2
    instrumented muting "$PROGRAMS/filters/muting.c" -I"$SOURCE_DIR" "$@"
    changed=$(FXTPROF_MUTE=auto launch run.fxt ./muting 2>messages) || fail "$changed $(<messages)"
    assert_equal "muted" "inlined shared_hot tail_jumping tiny_parent" "$(muted_functions)"
    assert_match "exit message" "4 tiny functions were muted" "$(<messages)"
    assert_equal "calls that share a site with a muted one" 200 "$(calls_of run.fxt shared_rare)"
    assert_equal "calls that are sometimes slow" 5000 "$(calls_of run.fxt sometimes_slow)"
    assert_match "a muted function's callee" $'\nwork>slow_callee 2\n' "$(profile_paths run.fxt)"
    # An entry and at least one exit of each of three functions.
    if can_patch "that hooks leave the code"; then assert_between "bytes patched" 6 12 "$changed"; fi
}
each_build check
check -fno-plt -fPIC
check -fno-pie -no-pie -fcf-protection

changed=$(FXTPROF_MUTE=auto launch run.fxt ./muting seccomp 2>messages) || fail "$(<messages)"
assert_equal "bytes patched under seccomp" 0 "$changed"
assert_equal "muted under seccomp" "inlined shared_hot tail_jumping tiny_parent" "$(muted_functions)"

# Nobody drains a flight recorder, and the calls that a function was muted for are soon overwritten.
FXTPROF_MODE=circular FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=200 FXTPROF_BUFFER=32KiB \
    FXTPROF_OUTPUT=ring.fxt LD_PRELOAD=$LIBRARY ./muting until enough >patched 2>messages &
program=$!
has_muted_all() {
    fxtprof session snapshot $program -o now.fxt >/dev/null 2>&1 &&
        [[ $(muted_functions now.fxt 2>/dev/null) == "inlined shared_hot"*"tail_jumping tiny_parent" ]]
}
wait_until has_muted_all
touch enough
wait $program || fail "$(<messages)"
assert_equal "calls of a muted function in the ring" 0 "$(calls_of ring.fxt tail_jumping)"
assert_match "muted in a ring" "^inlined shared_hot (shared_rare )?tail_jumping tiny_parent$" \
    "$(muted_functions ring.fxt)"
assert_match "the trace" '"muted earlier: tail_jumping"' "$(fxtprof dump ring.fxt)"
if can_patch "that hooks leave the code"; then
    assert_between "bytes patched for a ring" 2 12 "$(<patched)"
fi

need_perfetto
assert_equal "functions that the trace names as muted" 4 \
    "$(sql run.fxt "select count(*) from slice where name glob 'muted after * calls: *'")"

changed=$(launch run.fxt ./muting seccomp 2>messages)
assert_match "the suggestion" "FXTPROF_MUTE=auto" "$(<messages)"
assert_equal "lines of the exit message" 2 "$(wc -l <messages)"
