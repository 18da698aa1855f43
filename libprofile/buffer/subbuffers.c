/* A signal handler may fill the half in which the hook that it interrupted has reserved a slot. It
 * cannot wait for that hook, so it writes the hook's event for it and hands over a half without a
 * hole. The hook will still make its own store when it resumes; until then the half is pinned, and
 * the thread makes do with the other one, skipping a wrap count each time. */
#include "libprofile/buffer/subbuffers.h"

#include <sys/prctl.h>

#include "libprofile/annotate/durations.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/signals.h"
#include "protocol/settings.h"

/* A thread that fills a half within BRISK_MS gets a larger one, so that memory follows use. */
enum { FIRST_CAPACITY = 2048, GROWTH = 4, BRISK_MS = 20 };

static void (*_Atomic on_new_half)(struct recorder *recorder);

void halves_set_interlude(void (*interlude)(struct recorder *recorder))
{
    on_new_half = interlude;
}

static uint64_t cursor_of(const struct recorder *recorder)
{
    return __atomic_load_n(&recorder->cursor, __ATOMIC_RELAXED);
}

static struct slot *current_half(const struct recorder *recorder)
{
    return &recorder->lane->slots[half_start(recorder->half.slots, recorder->half.wrap_count)];
}

/* The last run of slots that belong to no committed event; false if there is none of that size. */
static bool find_hole(const struct recorder *recorder, size_t size, size_t *hole)
{
    const struct slot *half = current_half(recorder);
    const uint8_t lap = recorder->half.laps[recorder->half.wrap_count & 1];
    const uint64_t cursor = cursor_of(recorder);
    const size_t used = cursor_has_room(cursor)
                            ? (size_t)(cursor_slot(recorder->lane, cursor) - half)
                            : recorder->half.capacity;
    size_t start = 0, end = 0;
    bool in_payload = false;

    for (size_t i = 1; i < used; i++) {
        uint64_t word = atomic_load_explicit(&half[i].word, memory_order_relaxed);
        if (slot_lap(word) == lap && slot_kind(word) && (in_payload || !slot_is_payload(word))) {
            in_payload = slot_kind(word) >= EVENT_PAYLOAD;
            continue;
        }
        start = end == i ? start : i;
        end = i + 1;
        in_payload = false;
    }
    *hole = start;
    return start > 0 && (end - start >= size || end == recorder->half.capacity);
}

bool halves_finish_interrupted_event(struct recorder *recorder)
{
    const uint64_t in_flight = recorder->in_flight;
    const struct draft plain = {.word = in_flight};
    const struct draft *draft = slot_kind(in_flight) ? &plain : (const struct draft *)in_flight;
    size_t hole;

    if (!find_hole(recorder, draft_slots(draft), &hole))
        return false;
    draft_commit(draft, current_half(recorder) + hole,
                 (uint64_t)recorder->half.laps[recorder->half.wrap_count & 1] << SLOT_LAP_SHIFT);
    return true;
}

static void request_save(struct recorder *recorder)
{
    fifo_send(&recorder->lane->to_manager, (struct fifo_packet){
                                               .request = FIFO_SAVE_BUFFER,
                                               .data32 = recorder->half.awaited_wrap_count,
                                           });
    link_announce_lane(recorder->lane_id);
}

static bool answers_request(const struct recorder *recorder, struct fifo_packet reply)
{
    return !recorder->half.awaits_save || (reply.request == FIFO_BUFFER_SAVED &&
                                           reply.data32 == recorder->half.awaited_wrap_count);
}

static bool last_half_is_saved(const struct recorder *recorder)
{
    return answers_request(recorder, fifo_latest(&recorder->lane->to_provider));
}

static bool await_save(struct recorder *recorder)
{
    struct fifo_cell *replies = &recorder->lane->to_provider;
    struct patience patience = {0};

    for (struct fifo_packet reply; !answers_request(recorder, reply = fifo_latest(replies));) {
        if (!process_is_traced() || recorder->link_number != link_number() ||
            !link_wait(&patience, fifo_doorbell(replies), reply.data32))
            return false;
        /* A beat has passed. Ask again, in case a wild store took the request or its reply. */
        if (!patience.deadline) {
            uint64_t mask = signals_block();
            request_save(recorder);
            signals_restore(mask);
        }
    }
    return true;
}

static uint32_t next_capacity(const struct recorder *recorder, uint64_t now)
{
    uint32_t capacity = recorder->half.capacity;

    if (recorder->orders.mode != MODE_STREAMING || recorder->orders.overflow != OVERFLOW_WAIT)
        return recorder->half.slots;
    if (capacity == 0)
        capacity = FIRST_CAPACITY;
    else if (now - recorder->half.opened_at < BRISK_MS * NS_PER_MS)
        capacity *= GROWTH;
    return capacity < recorder->half.slots ? capacity : recorder->half.slots;
}

static void open_half(struct recorder *recorder, uint32_t wrap_count)
{
    uint64_t now = monotonic_now();
    uint64_t capacity = recorder->half.capacity = next_capacity(recorder, now);
    uint64_t lap = ++recorder->half.laps[wrap_count & 1];

    recorder->half.wrap_count = wrap_count;
    recorder->half.opened_at = now;
    struct slot *first = current_half(recorder);
    /* The wrap count commits a header: with the old lap, it would pass stale events off as new. */
    atomic_store_explicit(&first->word, slot_word(EVENT_HALF, capacity) | lap << SLOT_LAP_SHIFT,
                          memory_order_release);
    atomic_store_explicit(&first->data, wrap_count, memory_order_release);
    atomic_thread_fence(memory_order_release);
    recorder->cursor = (1 - capacity) << CURSOR_USED_SHIFT | lap << CURSOR_LAP_SHIFT |
                       (uint64_t)((char *)(first + 1) - (char *)recorder->lane);
    recorder->owes_context |= recorder->orders.mode == MODE_CIRCULAR;
}

static bool roll(struct recorder *recorder)
{
    const uint32_t full = recorder->half.wrap_count;
    const bool streaming = recorder->orders.mode == MODE_STREAMING;

    if (recorder->half.capacity == 0) {
        open_half(recorder, 0);
        return true;
    }
    if (streaming && !await_save(recorder))
        return false;
    if (!recorder->in_flight) {
        recorder->half.has_pinned = false;
    } else if (halves_finish_interrupted_event(recorder)) {
        recorder->half.has_pinned = true;
        recorder->half.pinned = full & 1;
    }
    bool skips = recorder->half.has_pinned && recorder->half.pinned != (full & 1);
    if (streaming) {
        recorder->half.awaits_save = true;
        recorder->half.awaited_wrap_count = full;
        request_save(recorder);
        if (skips && !await_save(recorder))
            return false;
    }
    atomic_fetch_add_explicit(&recorder->lane->slots_filled, recorder->half.capacity,
                              memory_order_relaxed);
    open_half(recorder, full + 1 + skips);
    return true;
}

static void write_context(struct recorder *recorder)
{
    uint32_t depth = filter_shown_depth(
        &recorder->filter, atomic_load_explicit(&recorder->lane->depth, memory_order_relaxed));
    size_t frames = depth < MAX_CONTEXT_FRAMES ? depth : MAX_CONTEXT_FRAMES;

    /* However the thread came by a new name, a ring that wraps must not lose it. */
    KERNEL(prctl, PR_GET_NAME, recorder->context.name);
    for (size_t i = 0; i < frames; i++)
        recorder->context.functions[i] = recorder->lane->shadow[i].function;
    struct draft draft = {ticks_now(), slot_word(EVENT_CONTEXT, depth),
                          (const char *)&recorder->context,
                          offsetof(struct context_payload, functions) + frames * sizeof(uint64_t)};
    recorder->owes_context = !draft_try_write(recorder, &draft) || !spans_try_write(recorder);
}

static bool must_drop(const struct recorder *recorder)
{
    if (recorder->orders.mode == MODE_ONESHOT)
        return recorder->half.wrap_count > recorder->half.first_wrap_count;
    if (recorder->orders.mode == MODE_CIRCULAR)
        return recorder->orders.overflow == OVERFLOW_DROP && link_rings_are_frozen();
    return recorder->orders.mode == MODE_STREAMING && recorder->orders.overflow == OVERFLOW_DROP &&
           !last_half_is_saved(recorder);
}

void halves_start_afresh(struct recorder *recorder)
{
    if (recorder->orders.mode != MODE_ONESHOT || recorder->half.capacity == 0)
        return;
    recorder->half.first_wrap_count = recorder->half.wrap_count + 1;
    recorder->cursor = 0;
}

static bool await_other_half(struct recorder *recorder)
{
    return recorder->orders.mode == MODE_CIRCULAR ? link_await_thaw() : await_save(recorder);
}

bool halves_make_room(struct recorder *recorder)
{
    const uint64_t began = ticks_after_now();
    uint64_t cursor = cursor_of(recorder);
    bool rolled = false;

    if (!cursor_has_room(cursor)) {
        /* Each failed reservation moves the cursor on; left alone, it would wrap around. */
        __atomic_compare_exchange_n(&recorder->cursor, &cursor, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        /* The long wait, if there is one, comes before the program's signals are held back. */
        if (must_drop(recorder) || !await_other_half(recorder))
            return false;
    }
    uint64_t mask = signals_block();
    if (!cursor_has_room(cursor_of(recorder)) && !must_drop(recorder))
        rolled = roll(recorder);
    if (recorder->owes_context)
        write_context(recorder);
    if (rolled && on_new_half)
        on_new_half(recorder);
    if (rolled && recorder->half.wrap_count > 0) {
        uint64_t now = ticks_now();
        recorder_try_write(recorder, recorder->lane, now, slot_word(EVENT_STALL, now - began));
    }
    signals_restore(mask);
    return true;
}
