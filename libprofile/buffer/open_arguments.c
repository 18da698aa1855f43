#include "libprofile/buffer/open_arguments.h"

#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/shadow_stack.h"
#include "protocol/values/capture.h"

static void set_count(struct open_arguments *open, uint32_t count)
{
    atomic_signal_fence(memory_order_seq_cst);
    open->count = count;
    atomic_signal_fence(memory_order_seq_cst);
}

void open_arguments_add(struct buffer_writer *writer, struct call_arguments call,
                        const void *payload, uint16_t size)
{
    struct open_arguments *open = &writer->arguments;
    uint32_t count = writer->has_arguments ? open->count : 0;

    while (count > 0 && open->calls[count - 1].frame >= call.frame)
        count--;
    set_count(open, count);
    writer->has_arguments = true;
    if (count == MAX_OPEN_ARGUMENTS)
        return;
    call.start = call.end = count > 0 ? open->calls[count - 1].end : 0;
    call.is_repeated = writer_may_lose_events(writer) && size <= OPEN_ARGUMENT_BYTES - call.start;
    if (call.is_repeated) {
        memcpy(open->bytes + call.start, payload, size);
        call.end += size;
    }
    open->calls[count] = call;
    set_count(open, count + 1);
}

uint64_t open_arguments_remove(struct buffer_writer *writer, uint64_t stack_pointer)
{
    struct open_arguments *open = &writer->arguments;

    for (uint32_t i = writer->has_arguments ? open->count : 0; i-- > 0;) {
        if (open->calls[i].stack_pointer == stack_pointer) {
            set_count(open, i);
            return open->calls[i].kept_register;
        }
    }
    return 0;
}

/* A jump or an exception leaves calls on the list. The stack pointer that a compiler's hook
 * gives is lower than a stub's, but lies in the same frame. */
static bool is_open(struct thread_buffer *buffer, const struct call_arguments *call)
{
    return call->frame < shadow_depth(buffer) && call->frame < MAX_CONTEXT_FRAMES &&
           buffer->shadow[call->frame].stack_pointer <= call->stack_pointer &&
           (call->frame == 0 ||
            buffer->shadow[call->frame - 1].stack_pointer > call->stack_pointer);
}

bool open_arguments_try_write(struct buffer_writer *writer)
{
    const struct open_arguments *open = &writer->arguments;

    for (const struct call_arguments *call = open->calls; call < open->calls + open->count;
         call++) {
        const uint64_t value = (uint64_t)(call->frame + 1) << CAPTURE_DEPTH_SHIFT | call->layout;
        const struct pending_event event = {0, slot_word(EVENT_ARGUMENTS, value),
                                            open->bytes + call->start, call->end - call->start};
        if (call->is_repeated && is_open(writer->buffer, call) &&
            !pending_event_try_write(writer, &event))
            return false;
    }
    return true;
}
