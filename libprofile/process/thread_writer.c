#include "libprofile/process/thread_writer.h"

#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/signals.h"

struct buffer_writer *writer_prepare(void)
{
    ensure_relocated();
    struct buffer_writer *writer = this_writer;

    if (!writer->buffer)
        writer = writer_pool_take();
    if (writer && hook_mode_of(writer->buffer) == writer->hook_mode)
        return writer;
    writer = detached_update(writer);
    if (writer && writer->link_number != 0)
        writer_apply_config(writer);
    return writer;
}

static void count_dropped(struct buffer_writer *writer, enum event_kind kind)
{
    writer->needs_context = true;
    writer->context.follows_drop = true;
    atomic_fetch_add_explicit(&writer->buffer->dropped_events, 1, memory_order_relaxed);
    if (kind == EVENT_ENTER)
        atomic_fetch_add_explicit(&writer->buffer->dropped_calls, 1, memory_order_relaxed);
}

void writer_write(struct buffer_writer *writer, enum event_kind kind, uint64_t value,
                  const void *payload, size_t size)
{
    struct pending_event event = {ticks_now(), slot_word(kind, value), payload, size};

    while (UNLIKELY(!pending_event_try_write(writer, &event))) {
        if (!process_is_traced() || !subbuffers_make_room(writer)) {
            /* A wait for room also fails if the process leaves the session meanwhile, as at exit.
             * The event then comes after the end of the trace, and is no loss. */
            if (process_is_traced())
                count_dropped(writer, kind);
            else
                atomic_store(&writer->buffer->hook_mode, HOOK_MODE_STALE);
            return;
        }
        event.ticks = ticks_now();
    }
}

/* If a signal came between a hook's event and its change to the shadow stack, the manager's stack
 * is one call deeper or shallower than ours. So the event also names the function that goes on. */
void writer_write_jump(struct buffer_writer *writer, uint32_t depth)
{
    struct thread_buffer *buffer = writer->buffer;
    const uint32_t shown = filter_shown_depth(&writer->filter, depth);
    const bool is_known = shown - 1 < SHADOW_FRAMES;

    if (writer->config.categories & category_bit(CATEGORY_FUNCTION))
        writer_write(writer, EVENT_JUMP, shown,
                     is_known ? &buffer->shadow[shown - 1].function : NULL,
                     is_known ? sizeof(uint64_t) : 0);
    const uint32_t before = shadow_depth(buffer);
    shadow_set_depth(buffer, depth);
    for (uint32_t frame = depth; frame < before && frame < SHADOW_FRAMES; frame++)
        shadow_clear_frame(buffer, frame);
}

void writer_abandon_interrupted_event(void)
{
    struct buffer_writer *writer = this_writer;

    guard_leave();
    if (UNLIKELY(writer->scratch_level)) {
        writer->scratch_level = 0;
        writer->dictionary++;
    }
    if (LIKELY(!writer->in_flight))
        return;
    uint64_t mask = signals_block();
    subbuffers_finish_interrupted_event(writer);
    writer->in_flight = 0;
    signals_restore(mask);
}
