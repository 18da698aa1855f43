/* A signal handler may fill the sub-buffer in which the hook that it interrupted has reserved a
 * slot. It cannot wait for that hook, so it writes the hook's event for it and hands over a
 * sub-buffer without a hole. The hook will still make its own store when it resumes; until then the
 * sub-buffer is pinned, and the thread makes do with the other one, skipping a wrap count each
 * time. */
#include "libprofile/buffer/subbuffers.h"

#include <sys/prctl.h>

#include "libprofile/annotate/durations.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/signals.h"
#include "protocol/settings.h"

/* A thread that fills a sub-buffer within BRISK_MS gets a larger one, so that memory follows use.
 */
enum { FIRST_CAPACITY = 2048, GROWTH = 4, BRISK_MS = 20 };

static void (*_Atomic on_new_subbuffer)(struct recorder *recorder);

void subbuffers_set_interlude(void (*interlude)(struct recorder *recorder))
{
    on_new_subbuffer = interlude;
}

static uint64_t cursor_of(const struct recorder *recorder)
{
    return __atomic_load_n(&recorder->cursor, __ATOMIC_RELAXED);
}

static struct slot *current_subbuffer(const struct recorder *recorder)
{
    return &recorder->buffer
                ->slots[subbuffer_start(recorder->subbuffer.slots, recorder->subbuffer.wrap_count)];
}

/* The last run of slots that belong to no committed event; false if there is none of that size. */
static bool find_hole(const struct recorder *recorder, size_t size, size_t *hole)
{
    const struct slot *subbuffer = current_subbuffer(recorder);
    const uint8_t generation = recorder->subbuffer.generations[recorder->subbuffer.wrap_count & 1];
    const uint64_t cursor = cursor_of(recorder);
    const size_t used = cursor_has_room(cursor)
                            ? (size_t)(cursor_slot(recorder->buffer, cursor) - subbuffer)
                            : recorder->subbuffer.capacity;
    size_t start = 0, end = 0;
    bool in_payload = false;

    for (size_t i = 1; i < used; i++) {
        uint64_t word = atomic_load_explicit(&subbuffer[i].word, memory_order_relaxed);
        if (slot_generation(word) == generation && slot_kind(word) &&
            (in_payload || !slot_is_payload(word))) {
            in_payload = slot_kind(word) >= EVENT_PAYLOAD;
            continue;
        }
        start = end == i ? start : i;
        end = i + 1;
        in_payload = false;
    }
    *hole = start;
    return start > 0 && (end - start >= size || end == recorder->subbuffer.capacity);
}

bool subbuffers_finish_interrupted_event(struct recorder *recorder)
{
    const uint64_t in_flight = recorder->in_flight;
    const struct draft plain = {.word = in_flight};
    const struct draft *draft = slot_kind(in_flight) ? &plain : (const struct draft *)in_flight;
    size_t hole;

    if (!find_hole(recorder, draft_slots(draft), &hole))
        return false;
    draft_commit(draft, current_subbuffer(recorder) + hole,
                 (uint64_t)recorder->subbuffer.generations[recorder->subbuffer.wrap_count & 1]
                     << SLOT_GENERATION_SHIFT);
    return true;
}

static void request_save(struct recorder *recorder)
{
    fifo_send(&recorder->buffer->to_manager, (struct fifo_packet){
                                                 .request = FIFO_SAVE_BUFFER,
                                                 .data32 = recorder->subbuffer.awaited_wrap_count,
                                             });
    link_announce_buffer(recorder->buffer_id);
}

static bool answers_request(const struct recorder *recorder, struct fifo_packet reply)
{
    return !recorder->subbuffer.awaits_save ||
           (reply.request == FIFO_BUFFER_SAVED &&
            reply.data32 == recorder->subbuffer.awaited_wrap_count);
}

static bool last_subbuffer_is_saved(const struct recorder *recorder)
{
    return answers_request(recorder, fifo_latest(&recorder->buffer->to_provider));
}

static bool await_save(struct recorder *recorder)
{
    struct fifo_cell *replies = &recorder->buffer->to_provider;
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
    uint32_t capacity = recorder->subbuffer.capacity;

    if (recorder->config.mode != MODE_STREAMING || recorder->config.overflow != OVERFLOW_WAIT)
        return recorder->subbuffer.slots;
    if (capacity == 0)
        capacity = FIRST_CAPACITY;
    else if (now - recorder->subbuffer.opened_at < BRISK_MS * NS_PER_MS)
        capacity *= GROWTH;
    return capacity < recorder->subbuffer.slots ? capacity : recorder->subbuffer.slots;
}

static void open_subbuffer(struct recorder *recorder, uint32_t wrap_count)
{
    uint64_t now = monotonic_now();
    uint64_t capacity = recorder->subbuffer.capacity = next_capacity(recorder, now);
    uint64_t generation = ++recorder->subbuffer.generations[wrap_count & 1];

    recorder->subbuffer.wrap_count = wrap_count;
    recorder->subbuffer.opened_at = now;
    struct slot *first = current_subbuffer(recorder);
    /* The wrap count commits a header: with the old generation, it would pass stale events off as
     * new. */
    atomic_store_explicit(
        &first->word, slot_word(EVENT_SUBBUFFER, capacity) | generation << SLOT_GENERATION_SHIFT,
        memory_order_release);
    atomic_store_explicit(&first->data, wrap_count, memory_order_release);
    atomic_thread_fence(memory_order_release);
    recorder->cursor = (1 - capacity) << CURSOR_USED_SHIFT | generation << CURSOR_GENERATION_SHIFT |
                       (uint64_t)((char *)(first + 1) - (char *)recorder->buffer);
    recorder->owes_context |= recorder->config.mode == MODE_CIRCULAR;
}

static bool roll(struct recorder *recorder)
{
    const uint32_t full = recorder->subbuffer.wrap_count;
    const bool streaming = recorder->config.mode == MODE_STREAMING;

    if (recorder->subbuffer.capacity == 0) {
        open_subbuffer(recorder, 0);
        return true;
    }
    if (streaming && !await_save(recorder))
        return false;
    if (!recorder->in_flight) {
        recorder->subbuffer.has_pinned = false;
    } else if (subbuffers_finish_interrupted_event(recorder)) {
        recorder->subbuffer.has_pinned = true;
        recorder->subbuffer.pinned = full & 1;
    }
    bool skips = recorder->subbuffer.has_pinned && recorder->subbuffer.pinned != (full & 1);
    if (streaming) {
        recorder->subbuffer.awaits_save = true;
        recorder->subbuffer.awaited_wrap_count = full;
        request_save(recorder);
        if (skips && !await_save(recorder))
            return false;
    }
    atomic_fetch_add_explicit(&recorder->buffer->slots_filled, recorder->subbuffer.capacity,
                              memory_order_relaxed);
    open_subbuffer(recorder, full + 1 + skips);
    return true;
}

static void write_context(struct recorder *recorder)
{
    uint32_t depth = filter_shown_depth(
        &recorder->filter, atomic_load_explicit(&recorder->buffer->depth, memory_order_relaxed));
    size_t frames = depth < MAX_CONTEXT_FRAMES ? depth : MAX_CONTEXT_FRAMES;

    /* However the thread came by a new name, a ring that wraps must not lose it. */
    KERNEL(prctl, PR_GET_NAME, recorder->context.name);
    for (size_t i = 0; i < frames; i++)
        recorder->context.functions[i] = recorder->buffer->shadow[i].function;
    struct draft draft = {ticks_now(), slot_word(EVENT_CONTEXT, depth),
                          (const char *)&recorder->context,
                          offsetof(struct context_payload, functions) + frames * sizeof(uint64_t)};
    recorder->owes_context = !draft_try_write(recorder, &draft) || !spans_try_write(recorder);
}

static bool must_drop(const struct recorder *recorder)
{
    if (recorder->config.mode == MODE_ONESHOT)
        return recorder->subbuffer.wrap_count > recorder->subbuffer.first_wrap_count;
    if (recorder->config.mode == MODE_CIRCULAR)
        return recorder->config.overflow == OVERFLOW_DROP && link_rings_are_frozen();
    return recorder->config.mode == MODE_STREAMING && recorder->config.overflow == OVERFLOW_DROP &&
           !last_subbuffer_is_saved(recorder);
}

void subbuffers_start_afresh(struct recorder *recorder)
{
    if (recorder->config.mode != MODE_ONESHOT || recorder->subbuffer.capacity == 0)
        return;
    recorder->subbuffer.first_wrap_count = recorder->subbuffer.wrap_count + 1;
    recorder->cursor = 0;
}

static bool await_other_subbuffer(struct recorder *recorder)
{
    return recorder->config.mode == MODE_CIRCULAR ? link_await_thaw() : await_save(recorder);
}

bool subbuffers_make_room(struct recorder *recorder)
{
    const uint64_t began = ticks_after_now();
    uint64_t cursor = cursor_of(recorder);
    bool rolled = false;

    if (!cursor_has_room(cursor)) {
        /* Each failed reservation moves the cursor on; left alone, it would wrap around. */
        __atomic_compare_exchange_n(&recorder->cursor, &cursor, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        /* The long wait, if there is one, comes before the program's signals are held back. */
        if (must_drop(recorder) || !await_other_subbuffer(recorder))
            return false;
    }
    uint64_t mask = signals_block();
    if (!cursor_has_room(cursor_of(recorder)) && !must_drop(recorder))
        rolled = roll(recorder);
    if (recorder->owes_context)
        write_context(recorder);
    if (rolled && on_new_subbuffer)
        on_new_subbuffer(recorder);
    if (rolled && recorder->subbuffer.wrap_count > 0) {
        uint64_t now = ticks_now();
        recorder_try_write(recorder, recorder->buffer, now, slot_word(EVENT_STALL, now - began));
    }
    signals_restore(mask);
    return true;
}
