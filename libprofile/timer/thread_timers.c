#include "libprofile/timer/thread_timers.h"

#include "libprofile/sys/memory.h"
#include "libprofile/timer/timer_signal.h"
#include "protocol/layout.h"

/* The kernel looks at the timers at each tick, of which there are at least 100 a second. A thread
 * that runs in short bursts may miss several. */
enum { MAX_TAIL_MS = 50 };

struct thread_timer {
    _Atomic uint32_t tid;        /* 0 while the entry is free */
    _Atomic int id_plus_one;     /* the kernel's; whoever exchanges it for 0 deletes the timer */
    _Atomic uint64_t counted_ns; /* the thread's clock, as far as its time is accounted for */
};

/* A fork zeroes it. */
struct timer_table {
    _Atomic long pid; /* 0 while it is closed; its store publishes `period_ns` */
    uint64_t period_ns;
    _Atomic uint64_t unsampled_ns;
    _Atomic uint32_t used;
    struct thread_timer timers[MAX_BUFFERS];
};

static void *_Atomic table_memory;

static struct timer_table *table(void)
{
    return atomic_load(&table_memory);
}

bool thread_timers_open(uint64_t period_ns)
{
    if (!private_memory_once(&table_memory, sizeof(struct timer_table)))
        return false;
    /* An emulator may not have wiped it. */
    for (uint32_t i = 0; i < table()->used; i++)
        table()->timers[i] = (struct thread_timer){0};
    table()->period_ns = period_ns;
    table()->pid = KERNEL(getpid);
    return true;
}

bool thread_timers_are_open(void)
{
    return table() && table()->pid == KERNEL(getpid);
}

/* As pthread_getcpuclockid makes it. */
static clockid_t clock_of(uint32_t tid)
{
    enum { OF_THREAD = 4, SCHEDULED_TIME = 2 };

    return (clockid_t)(~tid << 3 | OF_THREAD | SCHEDULED_TIME);
}

/* Returns 0 if the thread is gone. */
static uint64_t cpu_time_of(uint32_t tid)
{
    struct timespec now = {0};

    KERNEL(clock_gettime, clock_of(tid), &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static struct thread_timer *claim_entry(uint32_t tid)
{
    for (uint32_t i = 0; i < MAX_BUFFERS; i++) {
        struct thread_timer *timer = &table()->timers[i];
        uint32_t vacant = 0, used = table()->used;
        if (timer->tid || !atomic_compare_exchange_strong(&timer->tid, &vacant, tid))
            continue;
        while (used <= i && !atomic_compare_exchange_weak(&table()->used, &used, i + 1))
            continue;
        return timer;
    }
    return NULL;
}

static long arm(struct thread_timer *timer, uint32_t tid)
{
    const uint64_t period_ns = table()->period_ns;
    const struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                                    (long)(period_ns % NS_PER_SECOND)};
    const struct itimerspec schedule = {period, period};
    const struct sigevent event = {.sigev_value.sival_int = (int)(timer - table()->timers),
                                   .sigev_signo = TIMER_SIGNAL,
                                   .sigev_notify = SIGEV_THREAD_ID,
                                   ._sigev_un._tid = (pid_t)tid};
    int id = 0;
    const long result = KERNEL(timer_create, clock_of(tid), &event, &id);

    if (result < 0)
        return result;
    timer->id_plus_one = id + 1;
    return KERNEL(timer_settime, id, 0, &schedule, NULL);
}

struct thread_timer *thread_timer_start(uint32_t tid, int *error)
{
    struct thread_timer *timer = thread_timers_are_open() ? claim_entry(tid) : NULL;

    if (!timer)
        return NULL;
    timer->counted_ns = cpu_time_of(tid);
    *error = (int)-arm(timer, tid);
    /* The thread may have ended, or thread_timers_close may have passed this entry meanwhile. */
    if ((*error != EINVAL || cpu_time_of(tid) > 0) && table()->pid)
        return timer;
    thread_timer_delete(timer);
    return NULL;
}

struct thread_timer *thread_timer_named(int value)
{
    return table() && (uint32_t)value < table()->used ? &table()->timers[value] : NULL;
}

struct thread_timer *thread_timer_find(uint32_t tid)
{
    for (uint32_t i = 0; table() && i < table()->used; i++)
        if (table()->timers[i].tid == tid)
            return &table()->timers[i];
    return NULL;
}

bool thread_timer_belongs_to(const struct thread_timer *timer, uint32_t tid)
{
    return timer && timer->tid == tid;
}

void thread_timer_count(struct thread_timer *timer, uint64_t periods)
{
    timer->counted_ns += periods * table()->period_ns;
}

void thread_timer_settle(struct thread_timer *timer, struct unsampled_time *time)
{
    const uint32_t tid = timer->tid;
    const uint64_t period = table()->period_ns, now = tid ? cpu_time_of(tid) : 0;
    const uint64_t counted = timer->counted_ns;

    if (now <= counted)
        return;
    const uint64_t missing = now - counted;
    timer->counted_ns += missing;
    const uint64_t before = atomic_fetch_add(&table()->unsampled_ns, missing);
    const uint64_t periods = (before + missing) / period - before / period;

    time->periods += periods;
    if (!timer->id_plus_one || missing > period + MAX_TAIL_MS * NS_PER_MS)
        time->lost += periods;
}

void thread_timers_settle_all(struct unsampled_time *time)
{
    for (uint32_t i = 0; i < table()->used; i++)
        thread_timer_settle(&table()->timers[i], time);
}

void thread_timer_delete(struct thread_timer *timer)
{
    const int id_plus_one = atomic_exchange(&timer->id_plus_one, 0);

    if (id_plus_one)
        KERNEL(timer_delete, id_plus_one - 1);
    timer->tid = 0;
}

void thread_timers_close(void)
{
    if (!thread_timers_are_open())
        return;
    table()->pid = 0;
    for (uint32_t i = 0; i < table()->used; i++)
        thread_timer_delete(&table()->timers[i]);
}
