#!/bin/bash
# Every kind of wait is recorded with its object, its waiter and the release that ended it, and
# behaves as it does untraced.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

EVERY_KIND=$(sorted \
    "mutex pthread_mutex_lock 1 wait_mutex release_mutex contention" \
    "mutex pthread_mutex_timedlock 1 timed_mutex release_mutex contention" \
    "mutex pthread_mutex_clocklock 1 clock_mutex release_mutex contention" \
    "mutex pthread_mutex_lock 1 wait_then_wake unlock_by_waiting contention" \
    "condition pthread_cond_wait 1 unlock_by_waiting wake_one condition" \
    "checked pthread_mutex_lock 1 wait_checked release_checked contention" \
    "robust pthread_mutex_lock 1 wait_robust release_robust contention" \
    "inheriting pthread_mutex_lock 1 wait_inheriting release_inheriting contention" \
    "recursive pthread_mutex_lock 1 wait_recursive release_recursive contention" \
    "pool.lock pthread_mutex_lock 1 wait_pool release_pool contention" \
    "c11_mutex mtx_lock 1 wait_c11 release_c11 contention" \
    "c11_mutex mtx_timedlock 1 timed_c11 release_c11 contention" \
    "rwlock pthread_rwlock_rdlock 1 wait_reader release_writer contention" \
    "rwlock pthread_rwlock_timedrdlock 1 timed_reader release_writer contention" \
    "rwlock pthread_rwlock_clockrdlock 1 clock_reader release_writer contention" \
    "rwlock pthread_rwlock_wrlock 1 wait_writer release_reader contention" \
    "rwlock pthread_rwlock_timedwrlock 1 timed_writer release_reader contention" \
    "rwlock pthread_rwlock_clockwrlock 1 clock_writer release_reader contention" \
    "condition pthread_cond_wait 1 await wake_one condition" \
    "condition pthread_cond_timedwait 1 timed_await wake_all condition" \
    "condition pthread_cond_clockwait 1 clock_await wake_one condition" \
    "c11_condition cnd_wait 1 c11_await c11_wake_one condition" \
    "c11_condition cnd_timedwait 1 c11_timed_await c11_wake_all condition" \
    "semaphore sem_wait 1 take post condition" \
    "semaphore sem_timedwait 1 timed_take post condition" \
    "semaphore sem_clockwait 1 clock_take post condition" \
    "barrier pthread_barrier_wait 1 arrive_first arrive_last condition" \
    "once pthread_once 1 wait_once run_once contention" \
    "c11_once call_once 1 wait_c11_once run_c11_once contention" \
    "spinlock pthread_spin_lock 1 spin release_spin contention")
if has_oldest_toolchain; then EVERY_KIND=$(sorted "${EVERY_KIND//_clock/_timed}"); fi

if is_emulated; then skip_part emulator "a robust mutex whose owner has died"; fi

check_scenarios() {
    assert_succeeds kinds.fxt ./waits every-kind
    assert_equal "waits of every kind" "$EVERY_KIND" \
        "$(waits_in kinds.fxt lock call waits waiter holder kind)"

    assert_succeeds run.fxt ./waits several-waiters
    assert_equal "who woke three waiters" "2 1" \
        "$(waits_in run.fxt lock waits holder |
            awk '/^condition/ { n[$3] += $2 } END { print n["wake_one"], n["wake_all"] }')"

    assert_succeeds run.fxt ./waits corners
    assert_equal "waits where nothing waits" "" "$(waits_in run.fxt lock call)"

    assert_succeeds abandoned.fxt ./waits abandoned
    assert_equal "waits that were given up" \
        "$(sorted "cancelled_await condition" "take condition" "take condition" "abandoned condition")" \
        "$(waits_in abandoned.fxt waiter kind)"
}

check_both_builds() {
    instrumented waits "$PROGRAMS/waits/waits.c"
    check_scenarios
    [[ $COMPILER == gcc && $OPTIMIZE == -O2 ]] || return 0
    plain waits "$PROGRAMS/waits/waits.c" -fexceptions
    LAUNCHER=record check_scenarios
}
each_build check_both_builds

need_perfetto
assert_equal "arrows, one for each wait and each join" "30 29" "$(sql kinds.fxt "
    select sum(name != 'pthread_join') || ' ' || sum(name = 'pthread_join')
    from flow join slice on slice.id = slice_in where category = 'lock'")"
assert_equal "how they were given up" \
    "$(sorted "pthread_cond_timedwait ETIMEDOUT" {pthread_cond_wait,read,sem_wait,sem_wait}" true")" \
    "$(sql abandoned.fxt "
        select name || ' ' || display_value from slice join args using (arg_set_id)
        where key in ('abandoned', 'error', 'unfinished') and category != 'function' order by 1")"

check_workload() {
    assert_succeeds locks.fxt ./locks 100000
    assert_equal "contention in locks.c" "hot_lock 10 waiter holder" \
        "$(lock_rows locks.fxt lock '/contention/' lock waits waiter holder)"
}
instrumented locks "$WORKLOADS/locks.c"
check_workload
plain locks "$WORKLOADS/locks.c"
check_workload
assert_equal "slices of hot_lock, with their arrows" "pthread_mutex_unlock pthread_mutex_lock 10" \
    "$(sql locks.fxt "
        select cause.name || ' ' || wait.name || ' ' || count(*)
        from flow join slice cause on cause.id = slice_out join slice wait on wait.id = slice_in
        where extract_arg(wait.arg_set_id, 'name') = 'hot_lock' and cause.track_id != wait.track_id
            and cause.ts between wait.ts and wait.ts + wait.dur")"
fxtprof dump locks.fxt >dump.txt
assert_equal "records of the object" 1 "$(grep -c 'object.*hot_lock' <(grep -v pthread_ dump.txt | grep -v '^ *[0-9]* *string'))"
assert_equal "mentions of quiet_lock" 0 "$(matching -c quiet_lock dump.txt)"

instrumented standard "$PROGRAMS/waits/waits.cpp" -std=c++17
assert_succeeds run.fxt ./standard
assert_equal "waits of the standard library" \
    "$(sorted "(anonymous namespace)::plain 1" "(anonymous namespace)::shared 1")" \
    "$(lock_rows run.fxt lock '/contention|stuck/' lock waits)"
assert_equal "the arrows of threads" \
    "$(sorted "pthread_create thread start 3" "thread end pthread_join 2" "thread end thrd_join 1")" \
    "$(sql run.fxt "
        select cause.name || ' ' || effect.name || ' ' || count(*)
        from flow join slice cause on cause.id = slice_out join slice effect on effect.id = slice_in
        where cause.category = 'thread' group by cause.name, effect.name order by 1")"
