#include "manager/heap/heap_events.h"

#include "manager/heap/heap_notes.h"
#include "manager/heap/heap_profile.h"
#include "manager/heap/process_memory.h"
#include "manager/state/decode_context.h"
#include "protocol/backtrace.h"

/* A flag above the address, in an ordered event's first word. */
#define SHORT_LIVED (UINT64_C(1) << 63)

/* The track's slot is no pointer: it holds the address of the block that it allocated last. */
static void **latest_block(const struct decoder *decoder)
{
    return &decoder->stack.track->families[FAMILY_HEAP];
}

static void apply_allocation(struct process_state *process, const struct ordered_event *ordered)
{
    const uint64_t address = ordered->words[0], size = ordered->words[1];

    heap_allocate(process_heap_at(process, ordered->time), ordered->time, address, size,
                  ordered->pointer);
    if (G_UNLIKELY(size >= LARGE_BLOCK_BYTES))
        heap_timeline_add_large_block(&memory_of(process)->timeline, address, size,
                                      ordered->pointer);
}

static void apply_free(struct process_state *process, const struct ordered_event *ordered)
{
    heap_free(process_heap_at(process, ordered->time), ordered->time,
              ordered->words[0] & SLOT_VALUE_MASK, ordered->words[0] & SHORT_LIVED);
}

static void apply_move(struct process_state *process, const struct ordered_event *ordered)
{
    heap_begin_move(memory_of(process)->heap, ordered->pointer, ordered->words[0] & SLOT_VALUE_MASK,
                    ordered->words[0] & SHORT_LIVED);
}

static void apply_failed_move(struct process_state *process, const struct ordered_event *ordered)
{
    heap_undo_move(memory_of(process)->heap, ordered->time, ordered->pointer,
                   ordered->words[0] & SLOT_VALUE_MASK);
}

typedef void apply_function(struct process_state *process, const struct ordered_event *ordered);

/* With `is_alone` the event is applied at once; see decoder_take_sequencer. */
static inline void order(struct decoder *decoder, bool is_alone, apply_function *apply,
                         uint64_t time, uint64_t first, uint64_t second, const void *pointer)
{
    const struct ordered_event ordered = {
        decoder->latest_ticks, time, apply, {first, second}, (void *)pointer};

    if (is_alone)
        apply(decoder->process, &ordered);
    else
        *decoder_next_ordered(decoder) = ordered;
}

static inline void add_allocation(struct decoder *decoder, bool is_alone, uint64_t time,
                                  uint64_t address, uint64_t size, const struct stack *stack)
{
    order(decoder, is_alone, apply_allocation, time, address, size, stack);
    *latest_block(decoder) = GSIZE_TO_POINTER(address);
}

static inline void add_release(struct decoder *decoder, bool is_alone, apply_function *apply,
                               uint64_t time, uint64_t address)
{
    /* With sampling, the thread may have made allocations in between that were not recorded. */
    const bool is_short_lived = address == GPOINTER_TO_SIZE(*latest_block(decoder)) &&
                                !memory_of(decoder->process)->is_sampled;

    /* The address of the array identifies the buffer. */
    order(decoder, is_alone, apply, time, address | (is_short_lived ? SHORT_LIVED : 0), 0,
          decoder->ordered_events);
}

static void on_allocate(struct decoder *decoder, const struct event *event)
{
    const struct allocation_payload *payload = event->payload;

    if (event->size < sizeof payload->size || payload->size > SLOT_VALUE_MASK || !event->value)
        decoder->damaged_slots++;
    else
        add_allocation(
            decoder, false, event->time, event->value, payload->size,
            event_stack(decoder, payload->backtrace, event->size - sizeof payload->size));
}

static void on_free(struct decoder *decoder, const struct event *event)
{
    if (!event->value)
        decoder->damaged_slots++;
    else
        add_release(decoder, false,
                    event->kind == EVENT_FREE   ? apply_free
                    : event->kind == EVENT_MOVE ? apply_move
                                                : apply_failed_move,
                    event->time, event->value);
}

static inline uint64_t tag_of(unsigned kind, uint8_t generation)
{
    return (uint64_t)kind << 8 | generation;
}

static inline __attribute__((always_inline)) const struct slot *
run(struct decoder *decoder, bool is_alone, const struct time_piece *window, uint8_t generation,
    const struct slot *slot, const struct slot *end)
{
    enum { NUMBERED_BYTES = sizeof(uint64_t) + sizeof(stack_number) };
    struct track *track = decoder->stack.track;

    while (slot < end) {
        /* Pairs with the release in slot_commit. */
        const uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
        const uint64_t ticks = atomic_load_explicit(&slot->data, memory_order_relaxed);
        const uint64_t tag = word >> SLOT_GENERATION_SHIFT, address = word & SLOT_VALUE_MASK;
        if (ticks - window->first >= window->span || !address)
            break;
        const uint64_t time = next_time(track->time, time_piece_at(window, ticks - window->first));
        __builtin_prefetch(slot + 32);

        if (tag == tag_of(EVENT_ALLOCATE | EVENT_HAS_PAYLOAD, generation)) {
            const uint64_t size = atomic_load_explicit(&slot[1].data, memory_order_relaxed);
            const uint64_t rest = atomic_load_explicit(&slot[1].word, memory_order_relaxed);
            if (rest >> SLOT_GENERATION_SHIFT !=
                    tag_of(EVENT_PAYLOAD_END + NUMBERED_BYTES, generation) ||
                size > SLOT_VALUE_MASK)
                break;
            decoder->latest_ticks = MAX(decoder->latest_ticks, ticks);
            add_allocation(decoder, is_alone, time, address, size,
                           numbered_stack(decoder, (stack_number)rest));
            slot += 2;
        } else if (tag == tag_of(EVENT_FREE, generation)) {
            decoder->latest_ticks = MAX(decoder->latest_ticks, ticks);
            add_release(decoder, is_alone, apply_free, time, address);
            slot++;
        } else {
            break;
        }
        track->time = time;
    }
    return slot;
}

const struct slot *heap_events_run(struct decoder *decoder, const struct time_piece *window,
                                   uint8_t generation, const struct slot *slot,
                                   const struct slot *end)
{
    return decoder_take_sequencer(decoder) ? run(decoder, true, window, generation, slot, end)
                                           : run(decoder, false, window, generation, slot, end);
}

const struct event_family HEAP_FAMILY = {
    .handlers =
        {
            [EVENT_ALLOCATE] = on_allocate,
            [EVENT_FREE] = on_free,
            [EVENT_MOVE] = on_free,
            [EVENT_MOVE_FAILED] = on_free,
        },
    .create = heap_profile_new,
    .destroy = heap_profile_free,
    .flush = heap_notes_flush,
    .export = heap_profile_export,
    .process_create = process_memory_new,
    .process_destroy = process_memory_free,
    .process_end = process_memory_end,
};
