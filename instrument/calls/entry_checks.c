#include "instrument/calls/entry_checks.h"

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/stacks/skipped_calls.h"

void entry_checks_set_count(struct buffer_writer *writer, uint32_t count)
{
    const bool hook_mode_changes = !writer->entries_to_check != !count;

    writer->entries_to_check = count;
    if (hook_mode_changes)
        atomic_store(&writer->buffer->hook_mode, HOOK_MODE_STALE);
}

void entry_checks_run(struct buffer_writer *writer, uint64_t function, uint64_t stack_pointer,
                      bool has_own_frame)
{
    struct thread_buffer *buffer = writer->buffer;
    uint32_t depth = shadow_depth_above(buffer, stack_pointer + has_own_frame);
    const uint32_t outside = shadow_depth_above(buffer, stack_pointer + 1);

    for (uint32_t frame = outside; frame < depth && frame < SHADOW_FRAMES; frame++)
        if (buffer->shadow[frame].function == function)
            depth = frame;
    /* If nothing would be left, this is more likely another stack, such as a signal handler's. */
    if (depth > 0)
        shadow_unwind_to(writer, depth);
    entry_checks_set_count(writer, writer->entries_to_check - 1);
}
