#include "libprofile/buffer/buffer_writer.h"

#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/signals.h"

static uint32_t hook_mode_for(const struct recorder *recorder)
{
    const struct thread_config *config = &recorder->config;

    if (recorder->entries_to_check > 0)
        return HOOK_MODE_GENERAL;
    if (recorder->filter.is_in_force && !recorder->filter.times_only)
        return HOOK_MODE_FILTERED;
    if (!(config->categories & category_bit(CATEGORY_FUNCTION)))
        return HOOK_MODE_SHADOW;
    if (recorder->filter.is_in_force)
        return tick_source == TICKS_CYCLES ? HOOK_MODE_TIMED : HOOK_MODE_FILTERED;
    return tick_source == TICKS_CYCLES ? HOOK_MODE_FAST : HOOK_MODE_GENERAL;
}

/* The manager writes the configuration, then HOOK_MODE_STALE. If it does so while we read them, the
 * second exchange fails and we read them again. */
static void read_config(struct recorder *recorder)
{
    struct thread_buffer *buffer = recorder->buffer;
    uint32_t reading;

    do {
        atomic_exchange(&buffer->hook_mode, reading = HOOK_MODE_GENERAL);
        recorder->config = process_is_traced() ? buffer->config : (struct thread_config){0};
        filter_read(&recorder->filter, buffer);
        recorder->filter.records_the_rest =
            recorder->config.categories & category_bit(CATEGORY_FUNCTION) &&
            tick_source == TICKS_CYCLES && !recorder->filter.only && !recorder->filter.depth_limit;
        recorder->hook_mode = hook_mode_for(recorder);
    } while (!atomic_compare_exchange_strong(&buffer->hook_mode, &reading, recorder->hook_mode));
}

static void send_status(struct recorder *recorder, enum fifo_request request, uint32_t data32)
{
    fifo_send(&recorder->buffer->status,
              (struct fifo_packet){(uint16_t)request, .data32 = data32,
                                   .data64 = recorder->context.interval});
}

static void begin_recording(struct recorder *recorder)
{
    recorder->context.resumes = recorder->context.interval != recorder->config.interval;
    recorder->context.interval = recorder->config.interval;
    subbuffers_make_room(recorder);
    recorder->context.resumes = false;
    send_status(recorder, FIFO_STARTED, FIFO_PROTOCOL_VERSION);
}

static void apply_new_config(struct recorder *recorder)
{
    const uint32_t clearings = recorder->config.clearings;
    const bool recorded_calls = recorder->config.categories & category_bit(CATEGORY_FUNCTION);
    uint64_t mask = signals_block();

    read_config(recorder);
    /* Timed calls may have come and gone unseen while no calls were recorded. */
    if (!recorded_calls)
        recorder->spans.call_count = recorder->timed_depth = 0;
    recorder->owes_context = true;
    if (recorder->config.clearings != clearings)
        subbuffers_start_afresh(recorder);
    if (recorder->config.categories)
        begin_recording(recorder);
    else
        send_status(recorder, FIFO_STOPPED, 0);
    signals_restore(mask);
}

struct recorder *recorder_prepare(void)
{
    struct recorder *recorder = this_recorder;

    if (!recorder->buffer)
        recorder = recorder_pool_take();
    if (recorder && hook_mode_of(recorder->buffer) == recorder->hook_mode)
        return recorder;
    recorder = standby_update(recorder);
    if (recorder && recorder->link_number != 0)
        apply_new_config(recorder);
    return recorder;
}

static void count_dropped(struct recorder *recorder, enum event_kind kind)
{
    recorder->owes_context = true;
    atomic_fetch_add_explicit(&recorder->buffer->dropped_events, 1, memory_order_relaxed);
    if (kind == EVENT_ENTER)
        atomic_fetch_add_explicit(&recorder->buffer->dropped_calls, 1, memory_order_relaxed);
}

void recorder_write(struct recorder *recorder, enum event_kind kind, uint64_t value,
                    const void *payload, size_t size)
{
    struct draft draft = {ticks_now(), slot_word(kind, value), payload, size};

    while (UNLIKELY(!draft_try_write(recorder, &draft))) {
        if (!process_is_traced()) {
            atomic_store(&recorder->buffer->hook_mode, HOOK_MODE_STALE);
            return;
        }
        if (!subbuffers_make_room(recorder)) {
            count_dropped(recorder, kind);
            return;
        }
        draft.ticks = ticks_now();
    }
}

void recorder_abandon_interrupted_event(void)
{
    struct recorder *recorder = this_recorder;

    guard_leave();
    if (LIKELY(!recorder->in_flight))
        return;
    uint64_t mask = signals_block();
    subbuffers_finish_interrupted_event(recorder);
    recorder->in_flight = 0;
    signals_restore(mask);
}
