/* The function hooks of a thread for which actions are in force. */
#ifndef INSTRUMENT_CALLS_FILTERED_CALLS_H
#define INSTRUMENT_CALLS_FILTERED_CALLS_H

#include "libprofile/buffer/shadow_stack.h"

/* `stack_pointer` is as it was before the hook was called. */
void enter_filtered(uint64_t function, uint64_t stack_pointer, struct buffer_writer *writer);
void exit_filtered(uint64_t function, struct buffer_writer *writer);

/* Ends the innermost calls whose functions were hidden while they were open: they may have returned
 * unseen. */
void end_hidden_calls(struct buffer_writer *writer);

static ALWAYS_INLINE bool innermost_may_be_hidden(const struct buffer_writer *writer)
{
    return !action_is_surely_none(
        writer->filter.table, shadow_function(writer->buffer, shadow_depth(writer->buffer) - 1));
}

/* Before an event that is charged to the open call. */
static ALWAYS_INLINE void end_hidden_calls_if_any(struct buffer_writer *writer)
{
    if (UNLIKELY(writer->filter.is_in_force) && UNLIKELY(innermost_may_be_hidden(writer)))
        end_hidden_calls(writer);
}

#endif
