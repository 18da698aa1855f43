/* Splits a thread's time into running, waiting and runnable, and charges each part to the track and
 * to the call that is innermost then.
 *
 * Context switches say when the thread was off its CPU, and the blocking call that it was in says
 * why. Where there are no switches to go by, all the time in a blocking call counts as waiting.
 *
 * Outside such calls, the polls of poll_log.h say why. The switches give a polled wait its exact
 * ends. Polls miss most short waits, so one that they do find also stands for those around it.
 *
 * The loop over calls knows nothing of this: it is only made to stop at time_split_horizon. */
#ifndef MANAGER_WAITS_TIME_SPLIT_H
#define MANAGER_WAITS_TIME_SPLIT_H

#include "manager/state/decode_context.h"

/* The thread's time counts from `time` on. */
void time_split_start(struct decoder *decoder, uint64_t time);

/* Charges the time before the track's first event to the open calls whose starts have just been
 * moved back there. */
void time_split_backdate(struct decoder *decoder);

/* Charges the time up to `time`. Call it before the event at that time changes the stack, or the
 * track's time. */
void time_split_advance(struct decoder *decoder, uint64_t time);

/* The same, for a time that the thread may not have lived to see. Later time does not count. */
void time_split_stop(struct decoder *decoder, uint64_t time);

/* The same for a thread that is cut off by the end of its process, or of `interval`. Returns true
 * if it was in a polled wait, which then counts as stuck. */
bool time_split_cut_off(struct decoder *decoder, uint64_t time, uint32_t interval);

/* As time_split_advance. From `began` on the thread waited for the manager, whatever call it is in.
 */
void time_split_advance_over_stall(struct decoder *decoder, uint64_t began, uint64_t time);

/* Until this time, calls may begin and end without time_split_advance. */
static inline uint64_t time_split_horizon(const struct decoder *decoder)
{
    const struct time_split *split = &decoder->thread->split;

    if (!split->until)
        return UINT64_MAX;
    return split->until < split->followed_since && decoder->stack.track->blocking_calls > 0
               ? 0
               : split->on_cpu_until;
}

#endif
