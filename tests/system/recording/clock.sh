#!/bin/bash
# Times are CLOCK_MONOTONIC's and never run backwards, on either clock and across cores.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

instrumented stamps "$PROGRAMS/recording/stamps.c"
FXTPROF_CLOCK=monotonic launch late.fxt ./stamps late >late.times &
late=$!

PATHS=("main 1" "main>move 20" "main>move>leaf 2000" "main>timed 1")

check() {
    assert_succeeds run.fxt ./migrating
    assert_paths run.fxt "${PATHS[@]}"
}
across_matrix check recording/migrating.c

# check_times SLACK_NS
check_times() {
    local before during after start end overlaps
    read -r before during after <./times
    read -r start end overlaps < <(sql run.fxt "select ts, ts + dur, (select count(*) from
        (select ts - lag(ts + dur) over (order by id) gap, dur from slice where name = 'leaf')
        where gap <= 0 or dur <= 0) faults from slice where name = 'timed'")
    assert_between "start of a call" $((before - $1)) $((during + $1)) "$start"
    assert_between "end of a call" $((during - $1)) $((after + $1)) "$end"
    assert_equal "calls that go back in time" 0 "$overlaps"
}
check_times 20000

# The kernel withdraws the counter when it has seen it drift. The hooks then read the clock itself.
SOURCES=/sys/devices/system/clocksource/clocksource0/available_clocksource
echo "hpet acpi_pm " >sources
if can_unshare "a kernel that has withdrawn the counter" --mount mount --bind sources "$SOURCES"; then
    unshare -Urm sh -c "mount --bind sources $SOURCES && fxtprof record -q -o run.fxt ./migrating"
else
    FXTPROF_CLOCK=monotonic launch run.fxt ./migrating
fi
assert_equal paths "$(printf '%s\n' "${PATHS[@]}")" "$(profile_paths run.fxt)"
check_times 0

wait $late
read -r before after <late.times
assert_between "the start of a call after a long silence" "$before" "$after" \
    "$(sql late.fxt "select ts from slice where name = 'timed'")"
