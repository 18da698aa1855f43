/* Keeps the signal of SAMPLER=timer out of the way of the program's alternate stacks. Until that
 * signal is in use, the calls are only passed on. */
#include <signal.h>

#include "libprofile/process/timer_sampler.h"
#include "libprofile/sys/real.h"
#include "libprofile/timer/signal_stack.h"
#include "libprofile/timer/timer_signal.h"

DECLARE_REAL(sigaction);
DECLARE_REAL(sigaltstack);

/* An alternate stack may have room for only one signal frame, so our signal waits for a handler
 * that runs on one. Not so with SA_NODEFER, which is for handlers that jump out and leave the mask
 * as it is. */
static bool defers_samples(const struct sigaction *action)
{
    return action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK;
}

/* libc's functions for sets refuse the signal. */
static NOINLINE int change_action(int number, const struct sigaction *action,
                                  struct sigaction *former)
{
    struct sigaction changed;

    if (defers_samples(action)) {
        changed = *action;
        changed.sa_mask.__val[0] |= TIMER_SIGNAL_BIT;
        action = &changed;
    }
    const int result = REAL(sigaction)(number, action, former);
    if (result == 0 && defers_samples(former))
        former->sa_mask.__val[0] &= ~TIMER_SIGNAL_BIT;
    return result;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *former)
{
    return timer_signal_is_taken() ? change_action(number, action, former)
                                   : REAL(sigaction)(number, action, former);
}

/* The program sees no stack where it has set none. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *former)
{
    const int result = REAL(sigaltstack)(stack, former);

    if (result < 0 || !timer_signal_is_taken())
        return result;
    if (former && signal_stack_is_ours(former))
        *former = (stack_t){.ss_flags = SS_DISABLE};
    if (stack)
        timer_sampler_add_thread();
    return result;
}
