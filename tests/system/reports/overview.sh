#!/bin/bash
# A bare report divides the threads' time, and explains each part on one screen.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
need taskset

# rows_of HEADING: the lines of that part of $report.
rows_of() {
    sed -n "/^$1/,/^\$/p" <<<"$report"
}

example_samples | sampled samples.fxt
report=$(fxtprof report samples.fxt)
assert_match "samples alone" $'100 samples\n.*50.0% +50.0 ms +50.0% +peek +app.c:21.*-P auto' "$report"
assert_no_match "samples alone" "No calls were recorded" "$report"
assert_no_match "--top" "parse" "$(fxtprof report samples.fxt --top 1)"

instrumented parts "$PROGRAMS/waits/time_parts.c"
traced run.fxt ./parts 2>messages
report=$(fxtprof report run.fxt)
assert_between "lines" 15 44 "$(wc -l <<<"$report")"
assert_match "the division" "Threads .* in all: [0-9]+% running, [0-9]+% waiting for locks, [0-9]+% waiting for I/O, [0-9]+% idle" "$report"
assert_match "running" " preempts " "$(rows_of Running)"
assert_match "locks" " 1  ledger +locks" "$(rows_of "Waiting for locks")"
assert_match "I/O" " 1  read, pipe:[^ ]+ +reads" "$(rows_of "Waiting for I.O")"
assert_match "idling" " 1  usleep, a timer +main" "$(rows_of Idle)"
assert_match "the last part" "^Idle" "$(grep -E '^[A-Z].*: [0-9.]+ .?s' <<<"$report" | tail -n 1)"
for option in --sort=self --match='*' --exclude=main --format=csv --format=json; do
    assert_equal "$option" "$(fxtprof report run.fxt --by function "$option")" "$(fxtprof report run.fxt "$option")"
done

FXTPROF_CATEGORIES=-sched,-cpu traced bare.fxt ./parts
report=$(fxtprof report bare.fxt)
assert_match "running, from calls" " 1  preempts " "$(rows_of Running)"
assert_match "without scheduling" "runnable time is unknown" "$report"

instrumented parts "$PROGRAMS/waits/time_parts.c" -fno-instrument-functions
traced plain.fxt ./parts 2>messages
report=$(fxtprof report plain.fxt)
assert_match "I/O without calls" " 1  read, pipe:[^ ]+ +reads" "$(rows_of "Waiting for I.O")"
assert_match "locks without calls" " 1  ledger +locks" "$(rows_of "Waiting for locks")"
rows=$(columns 1 report plain.fxt --by cpu)
[[ -n $rows ]] || skip_rest kernel "a program without calls: no samples"
assert_match "running without calls" "samples.* preempts " "$(rows_of Running)"
assert_match "the exit message" ": [0-9]+ samples, 0 calls seen.*-P auto" "$(<messages)"

# spin RATE MILLISECONDS: the report on a program that computes for that much CPU time. It stays on
# one CPU, since each counts its own period.
spin() {
    FXTPROF_SAMPLE=$1 fxtprof record -q -o spin.fxt -- taskset -c "$cpu" ./shares flat "$2"
    fxtprof report spin.fxt
}

cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
instrumented shares "$PROGRAMS/cpu/shares.c" -fno-instrument-functions
report=$(spin 1kHz 1000)
[[ $report != *"outside the kernel"* ]] || skip_rest kernel "unsampled time: the kernel is not sampled"
assert_no_match "a long run" "Samples cover" "$report"
assert_match "a run of under two periods" "Samples cover 500 ms of the running time" "$(spin 2Hz 800)"
