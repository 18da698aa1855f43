#!/bin/bash
# At no budget does cut leave a thread running, or waiting for a CPU, where it was not.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perfetto/lib.sh
source "$SOURCE_DIR/tests/perfetto/lib.sh"
need python3
need_perfetto

# Two CPUs, a preemption and a wake-up, out of order in the file.
make_trace unordered.fxt 'thread 101 a' 'thread 102 b' 'thread 103 c' 'switch 0 20 103 1' 'switch 103 45 0 1' \
    'wakeup 103 55' 'switch 0 70 103 1' 'switch 103 90 0 1' 'switch 0 10 101' 'switch 101 30 102 0 preempted' \
    'switch 102 50 101' 'switch 101 80 0'
TMPDIR=missing fxtprof cut unordered.fxt -o made.fxt 2>/dev/null
for budget in {1..8}; do
    fxtprof cut unordered.fxt --budget "$budget" -o "made-$budget.fxt" 2>/dev/null
    assert_between "records at budget $budget" $((budget - 2)) "$budget" "$(count_records "made-$budget.fxt" '\(switch\|wakeup\)')"
done
fxtprof cut unordered.fxt --thread 101 -o made-thread.fxt 2>/dev/null

instrumented short_sleeps "$PROGRAMS/files/short_sleeps.c"
traced recorded.fxt ./short_sleeps
switches=$(count_records recorded.fxt switch)
((switches > 0)) || skip_part kernel "a recording with context switches"
for budget in ${BUDGETS:-200 210}; do
    fxtprof cut recorded.fxt --budget "$budget" -o "recorded-$budget.fxt" 2>/dev/null
done

views made*.fxt recorded*.fxt
for part in made-*.fxt recorded-*.fxt; do assert_invents_nothing "${part%-*}.fxt" "$part"; done
assert_equal "the states of one thread" '101 R 30 20 101 Running 10 20 101 Running 50 30 101 S 80 -1' \
    "$(rows_of state made-thread.fxt | cut -f2- | xargs)"
assert_equal "the states at budget 5" \
    '101 Running 10 20 101 T 30 -1 102 Running 30 20 102 T 50 -1 103 Running 20 25 103 S 45 -1' \
    "$(rows_of state made-5.fxt | cut -f2- | xargs)"
