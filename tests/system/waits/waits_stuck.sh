#!/bin/bash
# A program that is killed while stuck shows who waits for what, and the examples show their flaws.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

stuck_in() {
    lock_rows "$1" lock '/,(stuck|deadlock),/' kind lock waiter
}

plain waits "$PROGRAMS/waits/waits.c"
assert_status 142 launch run.fxt ./waits deadlock
wait_until test -s run.fxt
assert_equal "a cycle whose owner changed" \
    "$(sorted "deadlock checked hold_checked" "deadlock mutex hold_mutex" "stuck mutex hold_mutex")" \
    "$(stuck_in run.fxt)"

all_asleep() {
    [[ $(cut -d' ' -f1 /proc/"$1"/task/*/syscall | sort | uniq -c) =~ ^\ *3\ [0-9]+$ ]]
}

instrumented deadlock "$SOURCE_DIR/examples/deadlock.c"
for mode in streaming circular; do
    FXTPROF_MODE=$mode FXTPROF_OUTPUT=$mode.fxt LD_PRELOAD=$LIBRARY ./deadlock &
    sleep 0.5
    wait_until all_asleep $!
    kill -9 $!
    wait_until test -s $mode.fxt
    assert_equal "the example's deadlock ($mode)" \
        "$(sorted "deadlock checking.lock transfer" "deadlock savings.lock transfer" "stuck a thread's end main")" \
        "$(stuck_in $mode.fxt)"
done
assert_match "the report" "\(saver\) waits for savings.lock, held by thread [0-9]+ \(spender\).*deadlock.c:27" \
    "$(fxtprof report streaming.fxt --by lock)"

instrumented queue "$SOURCE_DIR/examples/queue.c"
assert_succeeds queue.fxt ./queue
assert_match "the example's worst lock" "^journal_lock,[0-9]+,[0-9]+,save,save," \
    "$(fxtprof report queue.fxt --by lock --format csv | sed -n 2p)"

need_perfetto
assert_equal "unfinished waits" "$(sorted "pthread_join main" "pthread_mutex_lock transfer"{,})" \
    "$(sql streaming.fxt "
        select wait.name || ' ' || parent.name from slice wait join slice parent on parent.id = wait.parent_id
        where wait.category = 'lock' and extract_arg(wait.arg_set_id, 'unfinished') order by 1")"
