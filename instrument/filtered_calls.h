/* The function hooks of a thread for which actions are in force. */
#ifndef INSTRUMENT_FILTERED_CALLS_H
#define INSTRUMENT_FILTERED_CALLS_H

#include "libprofile/buffer/shadow_stack.h"

/* `stack_pointer` is as it was before the hook was called. */
void enter_filtered(uint64_t function, uint64_t stack_pointer, struct recorder *recorder);
void exit_filtered(uint64_t function, struct recorder *recorder);

/* Ends the innermost calls whose functions were hidden while they were open: they may have returned
 * unseen. */
void end_hidden_calls(struct recorder *recorder);

static ALWAYS_INLINE bool innermost_may_be_hidden(const struct recorder *recorder)
{
    return !action_is_surely_none(
        recorder->filter.table,
        shadow_function(recorder->buffer, shadow_depth(recorder->buffer) - 1));
}

/* Before an event that is charged to the open call. */
static ALWAYS_INLINE void settle_open_call(struct recorder *recorder)
{
    if (UNLIKELY(recorder->filter.is_in_force) && UNLIKELY(innermost_may_be_hidden(recorder)))
        end_hidden_calls(recorder);
}

#endif
