#!/bin/bash
# Blocks are called leaked only if their process has ended, and reports say when frees may have been
# missed.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/../sessions/lib.sh"
need jq

# report_of TRACE: the report by heap, on one line.
report_of() {
    fxtprof report "$1" --by heap --sort leaked | tr -s ' \n' ' '
}

# assert_flags WHAT TRACE LIVE MISSED
assert_flags() {
    assert_equal "$1" "$3 $4" "$(fxtprof report "$2" --by heap --format json |
        jq -r '.run | "\(.heap_is_live) \(.frees_may_be_missed)"')"
}

echo "== a process that goes on"
session init -o whole.fxt >/dev/null
session start >/dev/null
start_puppet FXTPROF_SESSION="$NAME"
order allocate 2
session snapshot -o snapshot.fxt >/dev/null
assert_match "the header, and the column" " in 2 blocks live .* share live blocks " "$(report_of snapshot.fxt)"
assert_no_match "no word of leaks" "leaked|never freed|missed" "$(report_of snapshot.fxt)"
assert_match "the flame graph" "Heap still live" "$(fxtprof flame snapshot.fxt --by leaked)"
assert_match "the columns of CSV" ",leaked_bytes,leaked_blocks," "$(fxtprof report snapshot.fxt --by heap --sort live --format csv)"
assert_flags "a snapshot" snapshot.fxt true false

echo "== one that has ended"
end_puppet
session terminate >/dev/null
assert_match "the header" " in 2 blocks never freed " "$(report_of whole.fxt)"
assert_flags "the whole run" whole.fxt false false

echo "== a stop in between, and at the end"
session init -o stopped.fxt >/dev/null
session start >/dev/null
start_puppet FXTPROF_SESSION="$NAME"
order allocate 1
session stop >/dev/null
session start >/dev/null
order allocate 3
session stop >/dev/null
end_puppet
session terminate >/dev/null
assert_match "both reasons" " in 3 blocks live \(frees may have been missed: recording was stopped for a while.*; a process ended while" \
    "$(report_of stopped.fxt)"
assert_flags "a stopped session" stopped.fxt true true

echo "== lost events"
cc -O2 -o heap "$WORKLOADS/heap.c"
FXTPROF_MODE=oneshot FXTPROF_BUFFER=32KiB traced lost.fxt ./heap 100000 >/dev/null
DOUBT="frees may have been missed: events were lost"
assert_match "the header" "never freed \($DOUBT\)" "$(report_of lost.fxt)"
assert_match "the stacks" "in doubt, since $DOUBT" "$(fxtprof report lost.fxt --by heap-stack | tr -s ' \n' ' ')"
assert_match "CSV" "$DOUBT" "$(fxtprof report lost.fxt --by heap --format csv 2>&1 >/dev/null)"
assert_match "the flame graph" "$DOUBT" "$(fxtprof flame lost.fxt --by leaked 2>/dev/null)"
assert_match "its folded stacks" "$DOUBT" "$(fxtprof flame lost.fxt --by leaked --format folded 2>&1 >/dev/null)"
assert_flags "a full buffer" lost.fxt false true
