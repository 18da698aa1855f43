/* The process's timers, each on the CPU clock of one thread, to which it sends TIMER_SIGNAL. They
 * are in a table so that any thread can delete them all. A child has none of its parent's, even if
 * it shares the memory. Any thread may call these functions. */
#ifndef LIBPROFILE_TIMER_THREAD_TIMERS_H
#define LIBPROFILE_TIMER_THREAD_TIMERS_H

#include <stdbool.h>
#include <stdint.h>

struct thread_timer;

/* Starts an empty table for this process, or returns false. Only one thread may call it at a time.
 */
bool thread_timers_open(uint64_t period_ns);

/* Whether the calling process has a table, and has not closed it. */
bool thread_timers_are_open(void);

/* Starts a timer for the thread. If the kernel refuses, it sets `*error`, and the result only keeps
 * count of the thread's time. Returns NULL if there is no table, no room in it or no such thread.
 */
struct thread_timer *thread_timer_start(uint32_t tid, int *error);

/* Returns the timer that a signal's value names, or NULL. */
struct thread_timer *thread_timer_named(int value);

/* Returns the thread's timer, or NULL. It searches the table. */
struct thread_timer *thread_timer_find(uint32_t tid);

/* Whether the timer is still that thread's. False for NULL. */
bool thread_timer_belongs_to(const struct thread_timer *timer, uint32_t tid);

/* Notes that a signal has stood for so many periods. */
void thread_timer_count(struct thread_timer *timer, uint64_t periods);

/* CPU time, in periods, that no signal has stood for. */
struct unsampled_time {
    uint64_t periods;
    uint64_t lost; /* those of them that are too many to have come after the last tick */
};

/* Adds the thread's unsampled time to `time`, and counts from now on. Parts of a period add up
 * across the threads. */
void thread_timer_settle(struct thread_timer *timer, struct unsampled_time *time);
void thread_timers_settle_all(struct unsampled_time *time);

void thread_timer_delete(struct thread_timer *timer);

/* Deletes them all. No more can be started until the table is opened again. */
void thread_timers_close(void);

#endif
