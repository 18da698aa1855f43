#!/bin/bash
# Futexes made through syscall() are waits of the program's own functions, with arrows from their wakes.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need g++ rustc strip

# kinds TRACE: of the functions on_*, and of those that hold a lock.
kinds() {
    rows_in "$1" lock-stack 'select(.waiter | test("on_|never")) | select(.wait_ns > 5e7 or (.waiter | test("never"))) |
        [(.waiter | capture("(?<name>(on|never)_[a-z_]+)").name), .kind] | join(" ")'
}

plain futexes "$PROGRAMS/waits/futexes.cpp" -std=c++20
launch cxx.fxt ./futexes >known
assert_known_waits cxx.fxt lock-stack waiter
assert_equal "the kinds in C++" \
    "$(sorted on_{promise,async,atomic,latch}" condition" on_{static,own_mutex,priority}" contention")" \
    "$(kinds cxx.fxt)"
assert_equal "the holders" "$(sorted "word hold_own()" "word hold_priority()")" \
    "$(rows_in cxx.fxt lock-stack 'select(.lock == "word") | .lock + " " + .holder')"

rustc -O -g -o rust "$PROGRAMS/waits/futexes.rs"
launch rust.fxt ./rust >known
assert_known_waits rust.fxt lock-stack waiter
assert_equal "the kinds in Rust" \
    "$(sorted on_{channel,condvar}" condition" on_{mutex,rwlock}" contention")" "$(kinds rust.fxt)"

strip rust
launch stripped.fxt ./rust >known
assert_measured "ms of contention for a mutex without symbols" 400 60000 \
    "$(rows_in stripped.fxt lock 'select(.kind == "contention").wait_ns / 1e6 | floor' | sort -n | tail -n 1)"
assert_match "the doubt about the others" "futexes count as conditions only because" "$(fxtprof report stripped.fxt)"

need_perfetto
assert_opens rust.fxt
assert_equal "long waits in a futex, and those with an arrow from a wake" $'5\t5' "$(sql cxx.fxt "
    select count(*), count(wake.id) from slice wait
    left join flow on slice_in = wait.id left join slice wake on wake.id = slice_out and wake.name = 'futex wake'
    where wait.name = 'futex' and wait.dur > 5e7")"
