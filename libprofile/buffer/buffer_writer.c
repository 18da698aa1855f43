#include "libprofile/buffer/buffer_writer.h"

#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/signals.h"

static uint32_t gate_for(const struct recorder *recorder)
{
    const struct orders *orders = &recorder->orders;

    if (recorder->entries_to_check > 0)
        return GATE_GENERAL;
    if (recorder->filter.is_in_force && !recorder->filter.times_only)
        return GATE_FILTERED;
    if (!(orders->categories & category_bit(CATEGORY_FUNCTION)))
        return GATE_SHADOW;
    if (recorder->filter.is_in_force)
        return tick_source == TICKS_CYCLES ? GATE_TIMED : GATE_FILTERED;
    return tick_source == TICKS_CYCLES ? GATE_FAST : GATE_GENERAL;
}

/* The manager writes the orders, then GATE_STALE. If it does so while we read them, the second
 * exchange fails and we read them again. */
static void read_orders(struct recorder *recorder)
{
    struct lane *lane = recorder->lane;
    uint32_t reading;

    do {
        atomic_exchange(&lane->gate, reading = GATE_GENERAL);
        recorder->orders = process_is_traced() ? lane->orders : (struct orders){0};
        filter_read(&recorder->filter, lane);
        recorder->filter.records_the_rest =
            recorder->orders.categories & category_bit(CATEGORY_FUNCTION) &&
            tick_source == TICKS_CYCLES && !recorder->filter.only && !recorder->filter.depth_limit;
        recorder->gate = gate_for(recorder);
    } while (!atomic_compare_exchange_strong(&lane->gate, &reading, recorder->gate));
}

static void send_status(struct recorder *recorder, enum fifo_request request, uint32_t data32)
{
    fifo_send(&recorder->lane->status, (struct fifo_packet){(uint16_t)request, .data32 = data32,
                                                            .data64 = recorder->context.period});
}

static void begin_recording(struct recorder *recorder)
{
    recorder->context.resumes = recorder->context.period != recorder->orders.period;
    recorder->context.period = recorder->orders.period;
    halves_make_room(recorder);
    recorder->context.resumes = false;
    send_status(recorder, FIFO_STARTED, FIFO_PROTOCOL_VERSION);
}

static void obey_new_orders(struct recorder *recorder)
{
    const uint32_t clearings = recorder->orders.clearings;
    const bool recorded_calls = recorder->orders.categories & category_bit(CATEGORY_FUNCTION);
    uint64_t mask = signals_block();

    read_orders(recorder);
    /* Timed calls may have come and gone unseen while no calls were recorded. */
    if (!recorded_calls)
        recorder->spans.call_count = recorder->timed_depth = 0;
    recorder->owes_context = true;
    if (recorder->orders.clearings != clearings)
        halves_start_afresh(recorder);
    if (recorder->orders.categories)
        begin_recording(recorder);
    else
        send_status(recorder, FIFO_STOPPED, 0);
    signals_restore(mask);
}

struct recorder *recorder_prepare(void)
{
    struct recorder *recorder = this_recorder;

    if (!recorder->lane)
        recorder = recorder_pool_take();
    if (recorder && lane_gate(recorder->lane) == recorder->gate)
        return recorder;
    recorder = standby_review(recorder);
    if (recorder && recorder->link_number != 0)
        obey_new_orders(recorder);
    return recorder;
}

static void count_dropped(struct recorder *recorder, enum event_kind kind)
{
    recorder->owes_context = true;
    atomic_fetch_add_explicit(&recorder->lane->dropped_events, 1, memory_order_relaxed);
    if (kind == EVENT_ENTER)
        atomic_fetch_add_explicit(&recorder->lane->dropped_calls, 1, memory_order_relaxed);
}

void recorder_write(struct recorder *recorder, enum event_kind kind, uint64_t value,
                    const void *payload, size_t size)
{
    struct draft draft = {ticks_now(), slot_word(kind, value), payload, size};

    while (UNLIKELY(!draft_try_write(recorder, &draft))) {
        if (!process_is_traced()) {
            atomic_store(&recorder->lane->gate, GATE_STALE);
            return;
        }
        if (!halves_make_room(recorder)) {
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
    halves_finish_interrupted_event(recorder);
    recorder->in_flight = 0;
    signals_restore(mask);
}
