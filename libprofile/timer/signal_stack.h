/* An alternate signal stack for each sampled thread that has none. The kernel's signal frame takes
 * several KiB, which a fiber or a nearly full stack does not have. */
#ifndef LIBPROFILE_TIMER_SIGNAL_STACK_H
#define LIBPROFILE_TIMER_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>

/* Gives the calling thread one, unless it has an alternate stack. Returns false if that fails. */
bool signal_stack_provide(void);

/* The return from a handler restores the stack in `saved`, which is its context's. This makes that
 * ours, if it is none. */
void signal_stack_keep(stack_t *saved);

/* Whether this describes the calling thread's. */
bool signal_stack_is_ours(const stack_t *stack);

/* Call this when the thread ends. */
void signal_stack_release(void);

#endif
