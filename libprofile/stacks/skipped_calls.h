/* Ends the calls that a thread has left without returning from them, and fires their triggers.
 * Both functions are for the writer's own thread. */
#ifndef LIBPROFILE_STACKS_SKIPPED_CALLS_H
#define LIBPROFILE_STACKS_SKIPPED_CALLS_H

#include "libprofile/annotate/triggers.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"

/* Ends the calls above `depth`. It writes an event even if there are none, since the jump may come
 * from a signal handler that interrupted a hook between its event and its change to the stack. */
static inline void shadow_jump_to(struct buffer_writer *writer, uint32_t depth)
{
    if (depth <= shadow_depth(writer->buffer) && !trigger_ends_calls(writer, depth))
        writer_write_jump(writer, depth);
}

/* The same, but it writes nothing if no call ends. */
static inline void shadow_unwind_to(struct buffer_writer *writer, uint32_t depth)
{
    if (depth < shadow_depth(writer->buffer))
        shadow_jump_to(writer, depth);
}

#endif
