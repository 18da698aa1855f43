#!/bin/bash
# The figures of waits are exact whatever the timeline has room for, and with any allocator.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

# check_count TRACE: the program has counted its own waits.
check_count() {
    local waits
    waits=$(launch "$1" ./contended 5000)
    assert_equal "condition waits in $1" "$waits" \
        "$(lock_rows "$1" lock '/pthread_cond_wait/' waits)"
}

instrumented contended "$PROGRAMS/waits/contended.c"
FXTPROF_BUDGET=2000 check_count small.fxt
assert_status 0 fxtprof check small.fxt
assert_match "what was left out" "room for [0-9]+ of the [0-9]+ waits for conditions" \
    "$(fxtprof report small.fxt --by lock)"
assert_match "the name of an object on the heap" "make_ring \(contended.c:[0-9]+\)" \
    "$(lock_rows small.fxt lock '/pthread_cond_wait/' lock)"
FXTPROF_BUDGET=all FXTPROF_BUFFER=32KiB check_count all.fxt
assert_status 0 fxtprof check all.fxt

FXTPROF_CATEGORIES=-lock launch none.fxt ./contended 100 >/dev/null
assert_equal "waits without their category" "" "$(lock_rows none.fxt lock 1 lock)"

jemalloc=$(gcc -print-file-name=libjemalloc.so.2)
[[ -f $jemalloc ]] || skip package "jemalloc is not installed"
LIBRARY="$LIBRARY $jemalloc" check_count after.fxt
LIBRARY="$jemalloc $LIBRARY" check_count before.fxt

need_perfetto
assert_between "events under a budget of 2000" 100 2000 "$(sql small.fxt "
    select (select count(*) from slice) + 2 * (select count(*) from flow) + 2 * (select count(*) from sched)")"
