#include <criterion/criterion.h>

#include "manager/sched/off_cpu_log.h"

enum { TID = 7, PERIOD = 100, MANY = 300000 };

static void add(struct off_cpu_log *log, uint32_t tid, uint64_t time, enum switch_kind kind)
{
    off_cpu_log_add(log, thread_switch(time, (struct fxt_thread){1, tid}, 0, kind));
}

Test(off_cpu_log, divides_an_interval_at_the_times_asked_for)
{
    struct off_cpu_log *log = off_cpu_log_new(false);

    add(log, TID, 100, SWITCH_BLOCKED);
    add(log, TID, 200, SWITCH_IN);
    add(log, TID, 300, SWITCH_PREEMPTED);
    struct off_cpu_time off = off_cpu_log_take(log, TID, 110, 150);
    cr_expect(off.blocked_ns == 40 && off.next == 150 && off.followed_since == 100);
    off = off_cpu_log_take(log, TID, 150, 250);
    cr_expect(off.blocked_ns == 50 && off.preempted_ns == 0 && off.next == 300);
    cr_expect_eq(off_cpu_log_take(log, TID, 250, 330).preempted_ns, 30, "it is still off");
    add(log, TID, 400, SWITCH_IN);
    add(log, TID, 450, SWITCH_EXITED);
    off = off_cpu_log_take(log, TID, 330, 500);
    cr_expect(off.preempted_ns == 70 && off.next == UINT64_MAX && off.exited == 450);
    off_cpu_log_free(log);
}

/* In each period the thread is blocked for 30 ns. */
static struct off_cpu_log *crowded_log(bool keeps_latest)
{
    struct off_cpu_log *log = off_cpu_log_new(keeps_latest);

    for (uint64_t i = 1; i <= MANY; i++) {
        add(log, TID, i * PERIOD, SWITCH_BLOCKED);
        add(log, TID, i * PERIOD + 30, SWITCH_IN);
    }
    cr_expect(off_cpu_log_take_backlog(log));
    cr_expect_not(off_cpu_log_take_backlog(log));
    return log;
}

Test(off_cpu_log, merges_intervals_and_keeps_their_sum)
{
    struct off_cpu_log *log = crowded_log(false);
    const uint64_t first = off_cpu_log_take(log, TID, 0, 2 * PERIOD).blocked_ns;

    cr_expect_neq(first, 30, "the first was merged");
    cr_expect_eq(first + off_cpu_log_take(log, TID, 2 * PERIOD, UINT64_MAX).blocked_ns,
                 UINT64_C(30) * MANY);
    off_cpu_log_free(log);
}

Test(off_cpu_log, keeps_a_flight_recorders_latest_intervals_exact)
{
    struct off_cpu_log *log = crowded_log(true);
    const uint64_t start = (uint64_t)(MANY - 20000) * PERIOD;

    cr_expect_eq(off_cpu_log_take(log, TID, start, start + 30).blocked_ns, 30);
    cr_expect_eq(off_cpu_log_take(log, TID, start + 30, start + PERIOD).blocked_ns, 0);
    off_cpu_log_free(log);
}

Test(off_cpu_log, forgets_threads_that_exited_long_ago)
{
    struct off_cpu_log *log = off_cpu_log_new(false);

    for (uint32_t tid = 1; tid <= MANY; tid++)
        add(log, tid, tid, SWITCH_EXITED);
    cr_expect_eq(off_cpu_log_take(log, 1, 0, 1).followed_since, UINT64_MAX);
    cr_expect_eq(off_cpu_log_take(log, MANY, 0, 1).exited, MANY);
    off_cpu_log_free(log);
}
