#include "manager/drain/decoder.h"

#include "manager/annotations/annotation_events.h"
#include "manager/annotations/durations.h"
#include "manager/annotations/open_spans.h"
#include "manager/events/fibers.h"
#include "manager/events/process_events.h"
#include "manager/events/syslog_events.h"
#include "manager/events/thread_events.h"
#include "manager/heap/heap_events.h"
#include "manager/session/triggers.h"
#include "manager/waits/blocking_events.h"

/* More unwritten slots in a row than any event has: the writer never came this far. */
enum { END_OF_WRITING_SLOTS = 4 * MAX_PAYLOAD_SLOTS };

/* Appending to a GArray costs a division, so room is made in batches. */
enum { ORDERED_AT_A_TIME = 32 };

static void on_call(struct decoder *decoder, const struct event *event)
{
    call_stack_enter(&decoder->stack, event->value);
}

static void on_return(struct decoder *decoder, const struct event *event)
{
    call_stack_exit(&decoder->stack, event->value);
}

/* The depth may be off by a call for each signal handler that has interrupted a hook. */
static void on_jump(struct decoder *decoder, const struct event *event)
{
    static const int OFFSETS[] = {0, 1, -1, 2, -2};
    const struct track *track = decoder->stack.track;
    uint64_t depth = event->value;

    for (size_t i = 0; event->size == sizeof(uint64_t) && i < G_N_ELEMENTS(OFFSETS); i++) {
        const uint64_t candidate = event->value + (uint64_t)OFFSETS[i];
        if (candidate <= track_depth(track) &&
            track->frames[candidate].address == *(const uint64_t *)event->payload) {
            depth = candidate;
            break;
        }
    }
    call_stack_unwind_to(&decoder->stack, depth, 0);
}

static void (*const HANDLERS[EVENT_KINDS])(struct decoder *, const struct event *) = {
    [EVENT_ENTER] = on_call,
    [EVENT_EXIT] = on_return,
    [EVENT_CONTEXT] = on_context,
    [EVENT_JUMP] = on_jump,
    [EVENT_SUSPEND] = on_suspend,
    [EVENT_RESUME] = on_resume,
    [EVENT_DISCARD] = on_discard,
    [EVENT_STALL] = on_stall,
    [EVENT_PROBE_COST] = on_probe_cost,
    [EVENT_THREAD_CREATE] = on_thread_create,
    [EVENT_THREAD_START] = on_thread_start,
    [EVENT_THREAD_END] = on_thread_end,
    [EVENT_WAIT] = on_wait,
    [EVENT_IO] = on_io,
    [EVENT_UNBLOCK] = on_unblock,
    [EVENT_RELEASE] = on_release,
    [EVENT_TAKE] = on_take,
    [EVENT_SYSLOG] = on_syslog,
    [EVENT_ALLOCATE] = on_allocate,
    [EVENT_FREE] = on_free,
    [EVENT_MOVE] = on_free,
    [EVENT_MOVE_FAILED] = on_free,
    [EVENT_PROCESS_CREATE] = on_process_create,
    [EVENT_PROCESS_START] = on_process_start,
    [EVENT_ANNOTATION] = on_annotation,
    [EVENT_ANNOTATION_PART] = on_annotation_part,
    [EVENT_DURATION_BEGIN] = on_duration_begin,
    [EVENT_DURATION_END] = on_duration_end,
    [EVENT_DURATIONS_CUT] = on_durations_cut,
    [EVENT_OPEN_SPANS] = on_open_spans,
    [EVENT_SLOW_SPAN] = on_slow_span,
};

void decoder_begin(struct decoder *decoder, struct provider *provider,
                   struct decoder_memory *memory)
{
    struct recording *recording = provider->recording;

    memory->shard = shard_pool_borrow(recording->shards, memory->shard);
    if (!memory->ordered_events)
        memory->ordered_events = g_array_new(false, false, sizeof(struct ordered_event));
    *decoder = (struct decoder){
        .provider = provider,
        .recording = recording,
        .stack = {recording, provider->space, memory->shard,
                  .min_duration_ns =
                      intervals_min_duration(recording->intervals, memory->interval.number)},
        .writer = &memory->writer,
        .latest_ticks = memory->latest_ticks,
        .interval = memory->interval,
        .ordered_events = memory->ordered_events,
        .ordered_count = memory->ordered_events->len,
    };
    memory->writer.awaited_token = 0;
    if (memory->track)
        call_stack_attach(&decoder->stack, memory->track);
}

void decoder_end(struct decoder *decoder, struct decoder_memory *memory)
{
    memory->track = decoder->stack.track;
    memory->latest_ticks = decoder->latest_ticks;
    memory->interval = decoder->interval;
    g_array_set_size(decoder->ordered_events, decoder->ordered_count);
    if (memory->track)
        call_stack_detach(&decoder->stack);
    shard_pool_return(memory->shard);
    if (decoder->damaged_slots > 0)
        diagnostics_add(decoder->recording->diagnostics,
                        "events were lost: the program overwrote the buffers that they were in",
                        decoder->damaged_slots);
}

void decoder_end_open_calls(struct decoder *decoder, uint64_t time)
{
    struct track *track = decoder->stack.track;
    const struct intervals *intervals = decoder->recording->intervals;
    const uint32_t number = decoder->interval.number ? decoder->interval.number : intervals->latest;
    const uint64_t stop = intervals_find(intervals, number)->stop;

    track->time = next_time(track->time, MIN(time, stop));
    if (time == 0 || track->process->overflowed)
        forget_blocking_calls(decoder);
    else
        end_blocking_calls(decoder, time < stop ? 0 : number);
    durations_and_calls_end(decoder, CALL_UNFINISHED);
}

void decoder_end_track(struct decoder *decoder, uint64_t time)
{
    struct track *track = decoder->stack.track;

    if (!track)
        return;
    decoder_end_open_calls(decoder, time);
    if (decoder->provider->config.mode == MODE_CIRCULAR && decoder->interval.track_began)
        coverage_add(decoder->recording, track, decoder->interval.track_began,
                     decoder->interval.track_is_cut);
    decoder->interval.track_is_cut = false;
    call_stack_detach(&decoder->stack);
    provider_end_track(decoder->provider, track);
}

/* The window ends at the present, too: the map generation may end at any moment, and that is only
 * certain to be known for moments that have passed. */
static bool move_window(struct decoder *decoder, uint64_t ticks)
{
    struct timebase *timebase = decoder->recording->timebase;
    struct time_piece piece;

    if (!timebase_find(timebase, ticks, &piece))
        return false;
    const uint64_t now = timebase_ticks_now(timebase);
    const struct map_generation map_generation =
        address_space_generation(decoder->provider->space, ticks);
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
            diagnostics_add(
                decoder->recording->diagnostics,
                "events lost their times: the clock jumped, or their buffer was overwritten", 1);
        event->ticks = decoder->latest_ticks;
        if (!move_window(decoder, event->ticks))
            move_window(decoder, event->ticks = timebase_ticks_now(decoder->recording->timebase));
    }
    event->time = time_piece_at(window, event->ticks - window->first);
    decoder->latest_ticks = MAX(decoder->latest_ticks, event->ticks);
}

static bool finds_own_track(enum event_kind kind)
{
    return kind == EVENT_CONTEXT || kind == EVENT_SUSPEND || kind == EVENT_RESUME ||
           kind == EVENT_DISCARD;
}

void decoder_dispatch(struct decoder *decoder, struct event *event)
{
    if (decoder->interval.is_skipped && event->kind != EVENT_CONTEXT)
        return;
    find_time(decoder, event);
    if (!finds_own_track(event->kind)) {
        struct process *process = decoder->provider->process;
        if (!decoder->stack.track && decoder->writer->on_fiber)
            fibers_attach_new(decoder, event->time);
        /* With no context to go by, the best guess is the main thread. */
        if (!decoder->stack.track)
            call_stack_attach(&decoder->stack, track_new(process, process->pid));
        struct track *track = decoder->stack.track;
        event->time = track->time = next_time(track->time, event->time);
    }
    HANDLERS[event->kind](decoder, event);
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
    const uint64_t word = atomic_load_explicit(&head->word, memory_order_acquire);
    const unsigned kind = slot_kind(word) & ~(unsigned)EVENT_HAS_PAYLOAD;
    struct event event = {kind, word & SLOT_VALUE_MASK,
                          atomic_load_explicit(&head->data, memory_order_relaxed),
                          .payload = payload};
    size_t payload_slots = 0;

    if (slot_generation(word) != generation || kind >= EVENT_KINDS || !HANDLERS[kind])
        return 0;
    if (slot_kind(word) & EVENT_HAS_PAYLOAD &&
        !(payload_slots = gather_payload(head + 1, generation, payload, &event.size)))
        return 0;
    decoder_dispatch(decoder, &event);
    return 1 + payload_slots;
}

/* Takes the events that have a fast way of their own, for as long as they come. */
static const struct slot *run_quickly(struct decoder *decoder, uint8_t generation,
                                      const struct slot *slot, const struct slot *end)
{
    for (const struct slot *first = NULL; slot != first && slot < end;) {
        const unsigned kind = slot_kind(atomic_load_explicit(&slot->word, memory_order_relaxed));
        first = slot;
        if (kind == EVENT_ENTER || kind == EVENT_EXIT)
            slot = call_stack_run(&decoder->stack, &decoder->window, generation, slot, end);
        else if (kind == EVENT_DURATION_BEGIN || kind == EVENT_DURATION_END)
            slot = durations_run(decoder, generation, slot, end);
    }
    return slot;
}

static void read_calls(struct decoder *decoder, struct subbuffer_view *subbuffer)
{
    const struct slot *first = &subbuffer->slots[subbuffer->position];
    const struct slot *next =
        run_quickly(decoder, subbuffer->generation, first, &subbuffer->slots[subbuffer->capacity]);

    if (next == first)
        return;
    subbuffer->position += (uint32_t)(next - first);
    uint64_t ticks = atomic_load_explicit(&next[-1].data, memory_order_relaxed);
    if (is_in_window(decoder, ticks))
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

static bool is_head(const struct slot *slot, uint8_t generation)
{
    const uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
    const unsigned kind = slot_kind(word) % EVENT_HAS_PAYLOAD;

    return slot_generation(word) == generation && kind < EVENT_KINDS && HANDLERS[kind];
}

/* At a slot of an abandoned sub-buffer that held no event. Moves on to the next that does, if any.
 */
static bool cross_gap(struct decoder *decoder, struct subbuffer_view *subbuffer, bool was_head)
{
    const uint32_t first = subbuffer->position;
    uint32_t end = first, unwritten = 0, overwritten = 0;

    do {
        const uint64_t word =
            atomic_load_explicit(&subbuffer->slots[end].word, memory_order_relaxed);
        ++*(is_leftover(word, subbuffer->generation) ? &unwritten : &overwritten);
    } while (++end < subbuffer->capacity && unwritten <= END_OF_WRITING_SLOTS &&
             !is_head(&subbuffer->slots[end], subbuffer->generation));
    /* A thread that outlives exit() has filled the slot since: that was the end. */
    if (!was_head && is_head(&subbuffer->slots[first], subbuffer->generation))
        return false;
    decoder->damaged_slots += overwritten;
    if (end == subbuffer->capacity || unwritten > END_OF_WRITING_SLOTS)
        return false;
    subbuffer->position = end;
    if (overwritten > 0)
        decoder->damaged_slots += unwritten;
    else
        diagnostics_add(
            decoder->recording->diagnostics,
            "events were left half written: the program ended in a signal handler that had "
            "interrupted them, or overwrote them",
            1);
    return true;
}

void decoder_read(struct decoder *decoder, struct subbuffer_view *subbuffer,
                  enum subbuffer_state state)
{
    while (subbuffer->position < subbuffer->capacity) {
        if (decoder->stack.track && !decoder->interval.is_skipped)
            read_calls(decoder, subbuffer);
        if (subbuffer->position == subbuffer->capacity)
            break;
        const struct slot *slot = &subbuffer->slots[subbuffer->position];
        const bool has_head = is_head(slot, subbuffer->generation);
        const size_t taken = has_head ? read_event(decoder, slot, subbuffer->generation) : 0;
        if (decoder->writer->awaited_token || (taken == 0 && state == SUBBUFFER_IN_USE))
            return;
        if (taken > 0 || state == SUBBUFFER_FULL) {
            decoder->damaged_slots += taken == 0;
            subbuffer->position += (uint32_t)MAX(taken, 1);
        } else if (!cross_gap(decoder, subbuffer, has_head)) {
            return;
        }
    }
}

bool event_payload(struct decoder *decoder, const struct event *event, void *payload, size_t size)
{
    if (event->size != size) {
        decoder->damaged_slots++;
        return false;
    }
    memcpy(payload, event->payload, size);
    return true;
}

uint64_t event_began(const struct decoder *decoder, const struct event *event, uint64_t ticks)
{
    const struct track *track = decoder->stack.track;
    const uint64_t length =
        ticks < event->ticks ? time_piece_scale(&decoder->window, event->ticks - ticks) : 0;
    const uint64_t earliest = MAX(track->top->start + 1, decoder->recording->run.start_ns);

    return event->time - MIN(length, event->time - MIN(earliest, event->time));
}

struct ordered_event *decoder_add_ordered(struct decoder *decoder, const struct event *event)
{
    if (decoder->ordered_count == decoder->ordered_events->len)
        g_array_set_size(decoder->ordered_events, decoder->ordered_count + ORDERED_AT_A_TIME);
    struct ordered_event *ordered =
        &g_array_index(decoder->ordered_events, struct ordered_event, decoder->ordered_count++);

    /* The latest stamp, not the event's own, so that a buffer's ordered events never go backwards.
     */
    *ordered = (struct ordered_event){decoder->latest_ticks, event->time};
    return ordered;
}
