#include "manager/drain/decoder.h"

#include "manager/annotations/durations.h"
#include "manager/events/fibers.h"
#include "manager/events/value_events.h"
#include "manager/heap/heap_events.h"
#include "manager/util/tsan.h"
#include "manager/waits/time_split.h"

/* This many unwritten slots in a row are more than any event has, so the thread never came this
 * far. */
enum { END_OF_WRITING_SLOTS = 4 * MAX_PAYLOAD_SLOTS };

/* The window also ends at the present. The map generation may end at any moment, and we can be sure
 * of that only for the past. */
static bool move_window(struct decoder *decoder, uint64_t ticks)
{
    struct timebase *timebase = recording_timebase(decoder->recording);
    struct time_piece piece;

    if (!timebase_find(timebase, ticks, &piece))
        return false;
    const uint64_t now = timebase_ticks_now(timebase);
    const struct map_generation map_generation =
        address_space_generation(decoder->process->space, ticks);
    const uint64_t longest = time_piece_longest_span(&piece);
    const uint64_t first = MAX(ticks - (ticks - piece.first) % longest, map_generation.first);
    const uint64_t end =
        MIN(MIN(piece.first + piece.span, map_generation.end), MAX(now, ticks) + 1);

    decoder->window = (struct time_piece){
        first, MIN(end - first, longest),
        piece.first_ns + time_piece_scale(&piece, first - piece.first), piece.slope};
    decoder->stack.ticks = ticks;
    shard_set_map_generation(decoder->stack.shard, map_generation.id);
    return true;
}

static bool is_in_window(const struct decoder *decoder, uint64_t ticks)
{
    return ticks - decoder->window.first < decoder->window.span;
}

/* An event whose stamp is missing or absurd is still counted, at the time of the one before. */
static void find_time(struct decoder *decoder, struct event *event)
{
    const struct time_piece *window = &decoder->window;

    if (!is_in_window(decoder, event->ticks) && !move_window(decoder, event->ticks)) {
        if (event->ticks != 0)
            recording_note(
                decoder->recording,
                "events lost their times: the clock jumped, or their buffer was overwritten", 1);
        event->ticks = decoder->latest_ticks;
        if (!move_window(decoder, event->ticks))
            move_window(decoder,
                        event->ticks = timebase_ticks_now(recording_timebase(decoder->recording)));
    }
    event->time = time_piece_at(window, event->ticks - window->first);
    decoder->latest_ticks = MAX(decoder->latest_ticks, event->ticks);
}

static bool finds_own_track(enum event_kind kind)
{
    return kind == EVENT_CONTEXT || kind == EVENT_SUSPEND || kind == EVENT_RESUME ||
           kind == EVENT_DISCARD || kind == EVENT_SAMPLE;
}

/* Such an event only adds to a call of the attached track. */
static bool has_no_time(unsigned kind)
{
    return kind == EVENT_ARGUMENTS || kind == EVENT_RESULT;
}

/* A context and its open spans say from when the thread's time counts. The cost of the hooks is
 * measured within a stall, and comes before the stall's own event. */
static bool advances_split(enum event_kind kind)
{
    return kind != EVENT_CONTEXT && kind != EVENT_OPEN_SPANS && kind != EVENT_PROBE_COST;
}

void decoder_dispatch(struct decoder *decoder, struct event *event)
{
    if (decoder->interval.is_skipped && event->kind != EVENT_CONTEXT)
        return;
    find_time(decoder, event);
    if (!finds_own_track(event->kind)) {
        struct process_info *info = decoder->process->info;
        if (!decoder->stack.track && decoder->thread->on_fiber)
            fibers_attach_new(decoder, event->time);
        /* With no context to go by, the best guess is the main thread. */
        if (!decoder->stack.track)
            call_stack_attach(&decoder->stack, track_new(info, info->pid));
        event->time = next_time(decoder->stack.track->time, event->time);
    }
    if (event->kind == EVENT_STALL)
        time_split_advance_over_stall(
            decoder, event_began(decoder, event, event->ticks - event->value), event->time);
    else if (advances_split(event->kind))
        time_split_advance(decoder, event->time);
    if (!finds_own_track(event->kind))
        decoder->stack.track->time = event->time;
    decoder->handlers[event->kind](decoder, event);
}

/* Returns the number of slots that it took, or 0 if they are not a whole payload. */
static size_t gather_payload(const struct slot *slots, uint8_t generation, char *bytes,
                             size_t *size)
{
    for (size_t i = 0; i < MAX_PAYLOAD_SLOTS; i++) {
        uint64_t words[2] = {atomic_load_explicit(&slots[i].data, memory_order_relaxed),
                             atomic_load_explicit(&slots[i].word, memory_order_relaxed)};
        if (!slot_is_payload(words[1]) || slot_generation(words[1]) != generation)
            return 0;
        memcpy(bytes + i * SLOT_PAYLOAD_BYTES, words, sizeof words);
        if (slot_kind(words[1]) != EVENT_PAYLOAD) {
            *size = i * SLOT_PAYLOAD_BYTES + slot_kind(words[1]) - EVENT_PAYLOAD_END;
            return i + 1;
        }
    }
    return 0;
}

/* Returns the number of slots that it took, or 0 if no event of this generation starts here. */
static size_t read_event(struct decoder *decoder, const struct slot *head, uint8_t generation)
{
    alignas(uint64_t) char payload[MAX_PAYLOAD_BYTES + sizeof(struct slot)];
    /* Pairs with the release in slot_commit. */
    const uint64_t word = atomic_load_explicit(&head->word, memory_order_acquire);
    const unsigned kind = slot_kind(word) & ~(unsigned)EVENT_HAS_PAYLOAD;
    struct event event = {kind, word & SLOT_VALUE_MASK,
                          atomic_load_explicit(&head->data, memory_order_relaxed),
                          .payload = payload};
    size_t payload_slots = 0;

    if (slot_generation(word) != generation || kind >= EVENT_KINDS || !decoder->handlers[kind])
        return 0;
    if (slot_kind(word) & EVENT_HAS_PAYLOAD &&
        !(payload_slots = gather_payload(head + 1, generation, payload, &event.size)))
        return 0;
    if (!has_no_time(kind))
        decoder_dispatch(decoder, &event);
    else if (decoder->stack.track && !decoder->interval.is_skipped)
        decoder->handlers[kind](decoder, &event);
    return 1 + payload_slots;
}

/* The first event after a context switch takes the slow path, which charges the time off the CPU.
 */
static struct time_piece window_until_switch(const struct decoder *decoder)
{
    const uint64_t horizon = time_split_horizon(decoder);
    struct time_piece window = decoder->window;

    if (horizon <= window.first_ns)
        window.span = 0;
    else if (horizon < time_piece_at(&window, window.span))
        window.span = ((horizon - window.first_ns) << TIME_SLOPE_BITS) / window.slope;
    return window;
}

/* Takes the events that have a fast path, for as long as they come. */
static const struct slot *run_quickly(struct decoder *decoder, uint8_t generation,
                                      const struct slot *slot, const struct slot *end)
{
    const struct time_piece window = window_until_switch(decoder);

    for (const struct slot *first = NULL; slot != first && slot < end;) {
        const unsigned kind = slot_kind(atomic_load_explicit(&slot->word, memory_order_relaxed));
        first = slot;
        if ((kind == EVENT_ENTER || kind == EVENT_EXIT) &&
            decoder->stack.track->calls_to_search == 0 &&
            !decoder->stack.track->has_early_arguments)
            slot = call_stack_run(&decoder->stack, &window, generation, slot, end);
        else if (kind == EVENT_FREE || kind == (EVENT_ALLOCATE | EVENT_HAS_PAYLOAD))
            slot = heap_events_run(decoder, &window, generation, slot, end);
        else if (kind == EVENT_DURATION_BEGIN || kind == EVENT_DURATION_END)
            slot = durations_run(decoder, generation, slot, end);
        else if (has_no_time(kind % EVENT_HAS_PAYLOAD) &&
                 (slot = value_events_skip(decoder, &window, generation, slot, end)) == first)
            slot += read_event(decoder, slot, generation);
    }
    return slot;
}

static void read_quickly(struct decoder *decoder, struct subbuffer_view *subbuffer)
{
    const struct slot *first = &subbuffer->slots[subbuffer->position];
    const struct slot *next =
        run_quickly(decoder, subbuffer->generation, first, &subbuffer->slots[subbuffer->capacity]);

    if (next == first)
        return;
    subbuffer->position += (uint32_t)(next - first);
    const uint64_t ticks = atomic_load_explicit(&next[-1].data, memory_order_relaxed);
    if (!slot_is_payload(atomic_load_explicit(&next[-1].word, memory_order_relaxed)) &&
        is_in_window(decoder, ticks))
        decoder->latest_ticks = MAX(decoder->latest_ticks, ticks);
}

/* Whether an honest writer could have left this word in a slot that it has not committed yet. */
static bool is_leftover(uint64_t word, uint8_t generation)
{
    return word == 0 || slot_is_payload(word) ||
           slot_generation(word) == (uint8_t)(generation - 1) ||
           (slot_generation(word) == generation &&
            slot_kind(word) % EVENT_HAS_PAYLOAD < EVENT_KINDS);
}

static bool is_head(const struct decoder *decoder, const struct slot *slot, uint8_t generation)
{
    /* Pairs with the release in slot_commit. */
    const uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
    const unsigned kind = slot_kind(word) % EVENT_HAS_PAYLOAD;

    return slot_generation(word) == generation && kind < EVENT_KINDS && decoder->handlers[kind];
}

/* Called at a slot of an abandoned sub-buffer that holds no event. Moves on to the next slot that
 * does, and returns false if there is none. */
static bool cross_gap(struct decoder *decoder, struct subbuffer_view *subbuffer, bool was_head)
{
    const uint32_t first = subbuffer->position;
    uint32_t end = first, unwritten = 0, overwritten = 0;

    do {
        const uint64_t word =
            atomic_load_explicit(&subbuffer->slots[end].word, memory_order_relaxed);
        ++*(is_leftover(word, subbuffer->generation) ? &unwritten : &overwritten);
    } while (++end < subbuffer->capacity && unwritten <= END_OF_WRITING_SLOTS &&
             !is_head(decoder, &subbuffer->slots[end], subbuffer->generation));
    /* A thread that outlives exit() has filled the slot since: that was the end. */
    if (!was_head && is_head(decoder, &subbuffer->slots[first], subbuffer->generation))
        return false;
    decoder->damaged_slots += overwritten;
    if (end == subbuffer->capacity || unwritten > END_OF_WRITING_SLOTS)
        return false;
    subbuffer->position = end;
    if (overwritten > 0)
        decoder->damaged_slots += unwritten;
    else
        recording_note(decoder->recording,
                       PROFILE_EVENTS_LOST
                       "left half written: the program ended in a signal handler that had "
                       "interrupted them, or overwrote them",
                       1);
    return true;
}

void decoder_read(struct decoder *decoder, struct subbuffer_view *subbuffer,
                  enum subbuffer_state state)
{
    tsan_acquire_from_program();
    while (subbuffer->position < subbuffer->capacity) {
        if (decoder->stack.track && !decoder->interval.is_skipped)
            read_quickly(decoder, subbuffer);
        if (subbuffer->position >= subbuffer->capacity)
            break;
        const struct slot *slot = &subbuffer->slots[subbuffer->position];
        const bool has_head = is_head(decoder, slot, subbuffer->generation);
        const size_t taken = has_head ? read_event(decoder, slot, subbuffer->generation) : 0;
        if (decoder->thread->awaited_token || (taken == 0 && state == SUBBUFFER_IN_USE))
            return;
        if (taken > 0 || state == SUBBUFFER_FULL) {
            decoder->damaged_slots += taken == 0;
            subbuffer->position += (uint32_t)MAX(taken, 1);
        } else if (!cross_gap(decoder, subbuffer, has_head)) {
            return;
        }
    }
}
