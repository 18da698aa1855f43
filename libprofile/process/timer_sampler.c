#include "libprofile/process/timer_sampler.h"

#include <dirent.h>
#include <fcntl.h>

#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/timer/interrupted_stack.h"
#include "libprofile/timer/signal_stack.h"
#include "libprofile/timer/thread_timers.h"
#include "libprofile/timer/timer_signal.h"

#define NO_TIMER "threads were not sampled: "

static atomic_bool is_on;
static _Thread_local struct thread_timer *own_timer;
static _Thread_local bool has_ended;

static uint32_t own_tid(void)
{
    return (uint32_t)KERNEL(gettid);
}

static uint32_t present_cpu(void)
{
    uint32_t cpu = 0;

    KERNEL(getcpu, &cpu);
    return cpu;
}

static void write_sample(struct buffer_writer *writer, uint64_t periods,
                         struct timer_sample *sample, size_t frames)
{
    sample->cpu = present_cpu();
    writer_write(writer, EVENT_SAMPLE, periods, sample,
                 offsetof(struct timer_sample, frames) + frames * sizeof *sample->frames);
}

struct expiry {
    const siginfo_t *info;
    ucontext_t *context;
};

/* The kernel looks at the timers only at its ticks, and counts the periods between as overruns. */
static void take_sample(void *argument)
{
    const struct expiry *expiry = argument;
    const uint64_t periods = 1 + (uint64_t)(unsigned)expiry->info->si_overrun;
    struct thread_timer *timer = thread_timer_named(expiry->info->si_value.sival_int);
    struct timer_sample sample;

    /* The signal of a deleted timer may still arrive. */
    if (!thread_timer_belongs_to(timer, own_tid()))
        return;
    if (has_ended || !process_is_traced()) {
        thread_timer_delete(timer);
        return;
    }
    own_timer = timer;
    thread_timer_count(timer, periods);
    signal_stack_keep(&expiry->context->uc_stack);
    struct buffer_writer *writer = writer_for(CATEGORY_CPU);
    if (writer)
        write_sample(writer, periods, &sample,
                     interrupted_stack_capture(expiry->context, writer->buffer, &sample));
}

static void take_sample_keeping_errno(void *expiry)
{
    const int saved_errno = errno;

    take_sample(expiry);
    errno = saved_errno;
}

/* The signal stack may be the program's, and small. */
static void on_timer(const siginfo_t *info, ucontext_t *context)
{
    if (is_on)
        side_stack_run(take_sample_keeping_errno, &(struct expiry){info, context});
}

static struct thread_timer *start_timer(uint32_t tid)
{
    int error = 0;
    struct thread_timer *timer = thread_timer_start(tid, &error);

    if (!timer)
        return NULL;
    if (error == EAGAIN)
        process_add_diagnostic(NO_TIMER "each needs a timer, and the limit on pending signals "
                                        "allows no more (raise ulimit -i)",
                               1);
    else if (error)
        process_add_diagnostic(NO_TIMER "the kernel refused them a timer", 1);
    return timer;
}

/* A thread that was found by its id learns of its timer from the first signal, or here. */
static bool has_timer(uint32_t tid)
{
    if (!thread_timer_belongs_to(own_timer, tid))
        own_timer = thread_timer_find(tid);
    return own_timer;
}

static void add_thread(void *unused)
{
    (void)unused;
    const uint32_t tid = own_tid();

    if (!thread_timers_are_open())
        return;
    timer_signal_take_back();
    if (!signal_stack_provide())
        process_add_diagnostic(NO_TIMER "they could not be given a stack for signals", 1);
    else if (!has_timer(tid))
        own_timer = start_timer(tid);
}

void timer_sampler_add_thread(void)
{
    if (is_on && !has_ended)
        side_stack_run(add_thread, NULL);
}

static uint32_t number_in(const char *digits)
{
    uint32_t number = 0;

    while (*digits >= '0' && *digits <= '9')
        number = number * 10 + (uint32_t)(*digits++ - '0');
    return number;
}

/* Without /proc, each is added at its next hook. */
static void add_running_threads(void *unused)
{
    (void)unused;
    const long fd = KERNEL(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    alignas(struct dirent64) char entries[1024] = "";

    if (fd < 0)
        return;
    for (long size; (size = KERNEL(getdents64, fd, entries, sizeof entries)) > 0;) {
        for (const char *next = entries; next < entries + size;) {
            const struct dirent64 *entry = (const void *)next;
            const uint32_t tid = number_in(entry->d_name);
            if (tid && !thread_timer_find(tid))
                start_timer(tid);
            next += entry->d_reclen;
        }
    }
    KERNEL(close, fd);
}

void timer_sampler_start(uint64_t period_ns, bool has_threads)
{
    is_on = false;
    if (has_threads)
        thread_timers_close();
    if (period_ns == 0)
        return;
    if (!MAY_CALL(timer_create) || !MAY_CALL(timer_settime) || !MAY_CALL(timer_delete) ||
        !MAY_CALL(sigaltstack) || !thread_timers_open(period_ns) || !timer_signal_take(on_timer)) {
        process_add_diagnostic("processes were not sampled: a seccomp filter forbids timers, or no "
                               "memory could be mapped for them",
                               1);
        return;
    }
    is_on = true;
    timer_signal_unblock();
    timer_sampler_add_thread();
    if (has_threads)
        side_stack_run(add_running_threads, NULL);
}

bool timer_sampler_is_on(void)
{
    return is_on;
}

static void record_unsampled(const struct unsampled_time *time)
{
    struct buffer_writer *writer = time->periods > 0 ? writer_for(CATEGORY_CPU) : NULL;
    struct timer_sample sample;

    if (!writer)
        return;
    sample.map_bytes = 0;
    sample.frames[0] = slot_word(SAMPLED_NOTHING, 0);
    write_sample(writer, time->periods, &sample, 1);
    if (time->lost > 0)
        process_add_diagnostic("samples were lost: their threads had no timer, blocked its signal "
                               "(33), or ran only between the kernel's ticks",
                               time->lost);
}

static void end_thread(void *unused)
{
    (void)unused;
    struct unsampled_time time = {0};

    if (thread_timers_are_open() && has_timer(own_tid())) {
        thread_timer_settle(own_timer, &time);
        thread_timer_delete(own_timer);
        record_unsampled(&time);
    }
}

void timer_sampler_end_thread(void)
{
    has_ended = true;
    if (is_on)
        side_stack_run(end_thread, NULL);
    signal_stack_release();
}

static void settle_all(void *stops)
{
    struct unsampled_time time = {0};

    if (!thread_timers_are_open())
        return;
    thread_timers_settle_all(&time);
    if (stops) {
        is_on = false;
        thread_timers_close();
    }
    record_unsampled(&time);
}

void timer_sampler_settle(void)
{
    if (is_on)
        side_stack_run(settle_all, NULL);
}

void timer_sampler_stop(void)
{
    if (is_on)
        side_stack_run(settle_all, &is_on);
}
