/* The signal of the sampling timers.
 *
 * It is the one that glibc reserves for making setuid reach every thread. libc lets no program
 * handle, reset, block or wait for that, so it reaches us whatever the program does with its own
 * signals. Whatever does not come from a timer goes to the handler that ours displaced. Any thread
 * may call these functions. */
#ifndef LIBPROFILE_TIMER_TIMER_SIGNAL_H
#define LIBPROFILE_TIMER_TIMER_SIGNAL_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { TIMER_SIGNAL = 33 };

#define TIMER_SIGNAL_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

/* It runs on the signal stack, with all signals blocked. */
typedef void timer_handler(const siginfo_t *info, ucontext_t *context);

/* Installs the handler, or returns false. */
bool timer_signal_take(timer_handler *handler);

/* Whether that has ever been done. */
bool timer_signal_is_taken(void);

/* Installs it again if it has been displaced, as glibc does when it creates the first thread. */
void timer_signal_take_back(void);

/* A program may be started with it blocked. */
void timer_signal_unblock(void);

#endif
