/* Entries and exits on a thread that has a table of actions in force. `writer` must be the calling
 * thread's. */
#ifndef INSTRUMENT_CALLS_FILTERED_CALLS_H
#define INSTRUMENT_CALLS_FILTERED_CALLS_H

#include "libprofile/buffer/shadow_stack.h"

/* These follow the table of actions. The first is only for a compiler's hook: it may patch out the
 * call of the hook, which it finds from `stack_pointer`. */
void enter_filtered(uint64_t function, uint64_t stack_pointer, struct buffer_writer *writer);
void exit_filtered(uint64_t function, struct buffer_writer *writer);

/* The same for a stub. It may undo the function's patches. */
void enter_filtered_from_stub(uint64_t function, uint64_t stack_pointer,
                              struct buffer_writer *writer);

/* Keeps the time since `began`, which the runtime took, from being charged to the running function.
 * It does nothing for 0. */
void record_stall(uint64_t began);

/* Ends the innermost calls whose functions were hidden while they were open: they may have returned
 * unseen. */
void end_hidden_calls(struct buffer_writer *writer);

static ALWAYS_INLINE bool innermost_may_be_hidden(const struct buffer_writer *writer)
{
    return !action_is_surely_none(
        writer->filter.table, shadow_function(writer->buffer, shadow_depth(writer->buffer) - 1));
}

/* Call this before writing an event that is charged to the innermost open call. */
static ALWAYS_INLINE void end_hidden_calls_if_any(struct buffer_writer *writer)
{
    if (UNLIKELY(writer->filter.is_in_force) && UNLIKELY(innermost_may_be_hidden(writer)))
        end_hidden_calls(writer);
}

#endif
