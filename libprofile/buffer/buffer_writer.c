#include "libprofile/buffer/buffer_writer.h"

#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/signals.h"

static uint32_t hook_mode_for(const struct buffer_writer *writer)
{
    const struct thread_config *config = &writer->config;

    if (writer->entries_to_check > 0)
        return HOOK_MODE_GENERAL;
    if (writer->filter.is_in_force && !writer->filter.times_only)
        return HOOK_MODE_FILTERED;
    if (!(config->categories & category_bit(CATEGORY_FUNCTION)))
        return HOOK_MODE_SHADOW;
    if (writer->filter.is_in_force)
        return tick_source == TICKS_CYCLES ? HOOK_MODE_TIMED : HOOK_MODE_FILTERED;
    return tick_source == TICKS_CYCLES ? HOOK_MODE_FAST : HOOK_MODE_GENERAL;
}

/* The manager writes the configuration, then HOOK_MODE_STALE. If it does so while we read them, the
 * second exchange fails and we read them again. */
static void read_config(struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;
    uint32_t reading;

    do {
        atomic_exchange(&buffer->hook_mode, reading = HOOK_MODE_GENERAL);
        writer->config = process_is_traced() ? buffer->config : (struct thread_config){0};
        filter_read(&writer->filter, buffer);
        writer->filter.records_the_rest =
            writer->config.categories & category_bit(CATEGORY_FUNCTION) &&
            tick_source == TICKS_CYCLES && !writer->filter.only && !writer->filter.depth_limit;
        writer->hook_mode = hook_mode_for(writer);
    } while (!atomic_compare_exchange_strong(&buffer->hook_mode, &reading, writer->hook_mode));
}

static void send_status(struct buffer_writer *writer, enum fifo_request request, uint32_t data32)
{
    fifo_send(&writer->buffer->status, (struct fifo_packet){(uint16_t)request, .data32 = data32,
                                                            .data64 = writer->context.interval});
}

static void begin_recording(struct buffer_writer *writer)
{
    writer->context.resumes = writer->context.interval != writer->config.interval;
    writer->context.interval = writer->config.interval;
    subbuffers_make_room(writer);
    writer->context.resumes = false;
    send_status(writer, FIFO_STARTED, FIFO_PROTOCOL_VERSION);
}

static void apply_new_config(struct buffer_writer *writer)
{
    const uint32_t clearings = writer->config.clearings;
    const bool recorded_calls = writer->config.categories & category_bit(CATEGORY_FUNCTION);
    uint64_t mask = signals_block();

    read_config(writer);
    /* Timed calls may have come and gone unseen while no calls were recorded. */
    if (!recorded_calls)
        writer->spans.call_count = writer->timed_depth = 0;
    writer->needs_context = true;
    if (writer->config.clearings != clearings)
        subbuffers_reset(writer);
    if (writer->config.categories)
        begin_recording(writer);
    else
        send_status(writer, FIFO_STOPPED, 0);
    signals_restore(mask);
}

struct buffer_writer *writer_prepare(void)
{
    struct buffer_writer *writer = this_writer;

    if (!writer->buffer)
        writer = writer_pool_take();
    if (writer && hook_mode_of(writer->buffer) == writer->hook_mode)
        return writer;
    writer = detached_update(writer);
    if (writer && writer->link_number != 0)
        apply_new_config(writer);
    return writer;
}

static void count_dropped(struct buffer_writer *writer, enum event_kind kind)
{
    writer->needs_context = true;
    atomic_fetch_add_explicit(&writer->buffer->dropped_events, 1, memory_order_relaxed);
    if (kind == EVENT_ENTER)
        atomic_fetch_add_explicit(&writer->buffer->dropped_calls, 1, memory_order_relaxed);
}

void writer_write(struct buffer_writer *writer, enum event_kind kind, uint64_t value,
                  const void *payload, size_t size)
{
    struct pending_event event = {ticks_now(), slot_word(kind, value), payload, size};

    while (UNLIKELY(!pending_event_try_write(writer, &event))) {
        if (!process_is_traced()) {
            atomic_store(&writer->buffer->hook_mode, HOOK_MODE_STALE);
            return;
        }
        if (!subbuffers_make_room(writer)) {
            count_dropped(writer, kind);
            return;
        }
        event.ticks = ticks_now();
    }
}

void writer_abandon_interrupted_event(void)
{
    struct buffer_writer *writer = this_writer;

    guard_leave();
    if (LIKELY(!writer->in_flight))
        return;
    uint64_t mask = signals_block();
    subbuffers_finish_interrupted_event(writer);
    writer->in_flight = 0;
    signals_restore(mask);
}
