#include "libprofile/buffer/buffer_writer.h"

#include "libprofile/buffer/subbuffers.h"
#include "libprofile/ipc/traced_process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"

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

/* send_config (manager/processes/provider.c) writes the configuration and then stores
 * HOOK_MODE_STALE, which the first exchange here acquires. If it does so while we read, the second
 * exchange fails and we read again. */
static void read_config(struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;
    uint32_t reading;

    do {
        atomic_exchange(&buffer->hook_mode, reading = HOOK_MODE_GENERAL);
        writer->config =
            traced_process_is_live(writer->process) ? buffer->config : (struct thread_config){0};
        filter_read(&writer->filter, buffer);
        writer->filter.records_plain_calls =
            writer->config.categories & category_bit(CATEGORY_FUNCTION) &&
            tick_source == TICKS_CYCLES && !writer->filter.only && !writer->filter.depth_limit;
        writer->hook_mode = hook_mode_for(writer);
    } while (!atomic_compare_exchange_strong(&buffer->hook_mode, &reading, writer->hook_mode));
}

/* has_seen (manager/drain/idle_thread.c) receives it. */
static void send_status(struct buffer_writer *writer, enum fifo_request request, uint32_t data32)
{
    fifo_send(&writer->buffer->status, (struct fifo_packet){(uint16_t)request, .data32 = data32,
                                                            .data64 = writer->context.interval});
}

static void begin_recording(struct buffer_writer *writer)
{
    writer->context.resumes = writer->context.interval != writer->config.interval;
    writer->context.interval = writer->config.interval;
    /* Calls may have come and gone unseen since the last interval. */
    if (writer->context.resumes)
        writer->has_arguments = false;
    subbuffers_make_room(writer);
    writer->context.resumes = false;
    send_status(writer, FIFO_STARTED, FIFO_PROTOCOL_VERSION);
}

static void apply_config(void *argument)
{
    struct buffer_writer *writer = argument;
    const uint32_t clearings = writer->config.clearings;
    const bool recorded_calls = writer->config.categories & category_bit(CATEGORY_FUNCTION);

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
}

void writer_apply_config(struct buffer_writer *writer)
{
    side_stack_run(apply_config, writer);
}
