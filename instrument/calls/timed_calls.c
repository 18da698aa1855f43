#include "instrument/calls/timed_calls.h"

#include "instrument/calls/filtered_calls.h"
#include "libprofile/buffer/shadow_stack.h"

__attribute__((aligned(CACHE_LINE))) void enter_timed(uint64_t function, uint64_t stack_pointer,
                                                      struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;

    if (LIKELY(action_is_known(writer->filter.table, function)) &&
        LIKELY(action_is_surely_none(writer->filter.table, function)) &&
        writer_try_stamp(writer, buffer, EVENT_ENTER, function))
        shadow_push(buffer, function, stack_pointer);
    else
        enter_filtered(function, stack_pointer, writer);
}

__attribute__((aligned(CACHE_LINE))) void exit_timed(uint64_t function,
                                                     struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;
    const uint32_t top = shadow_depth(buffer) - 1;

    if (LIKELY(top < SHADOW_FRAMES) && LIKELY(top >= writer->timed_depth) &&
        LIKELY(buffer->shadow[top].function == function) &&
        writer_try_stamp(writer, buffer, EVENT_EXIT, function))
        shadow_set_depth(buffer, top);
    else
        exit_filtered(function, writer);
}
