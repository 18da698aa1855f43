/* SAMPLER=timer: each thread has a timer on its CPU clock, whose signal writes EVENT_SAMPLE.
 *
 * The timers run for as long as the process is in the session, even while nothing is recorded,
 * since a thread that runs no hook could not be told of a start. Under any other sampler these
 * functions do nothing. They keep errno. */
#ifndef LIBPROFILE_PROCESS_TIMER_SAMPLER_H
#define LIBPROFILE_PROCESS_TIMER_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

/* Call this when the process has become a provider. The period is 0 if the session has no timers.
 * With `has_threads` it also finds the threads that are running already. */
void timer_sampler_start(uint64_t period_ns, bool has_threads);

/* Whether a new thread should call timer_sampler_add_thread before it runs the program's code. */
bool timer_sampler_is_on(void);

/* These are for the calling thread. The first does nothing for one that has a timer, or has ended.
 */
void timer_sampler_add_thread(void);
void timer_sampler_end_thread(void);

/* Records the CPU time that no sample has covered. Call it before an exec or an exit. */
void timer_sampler_settle(void);

/* The same, and deletes every thread's timer. */
void timer_sampler_stop(void);

#endif
