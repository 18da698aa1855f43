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

static void on_allocate(struct decoder *decoder, const struct event *event)
{
    const struct allocation_payload *payload = event->payload;

    if (event->size < sizeof payload->size || payload->size > SLOT_VALUE_MASK || !event->value) {
        decoder->damaged_slots++;
        return;
    }
    const struct stack *stack =
        event_stack(decoder, payload->backtrace, event->size - sizeof payload->size);
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = apply_allocation;
    ordered->words[0] = event->value;
    ordered->words[1] = payload->size;
    ordered->pointer = (void *)stack;
    *latest_block(decoder) = GSIZE_TO_POINTER(event->value);
}

static void on_free(struct decoder *decoder, const struct event *event)
{
    if (!event->value) {
        decoder->damaged_slots++;
        return;
    }
    /* With sampling, the thread may have made allocations in between that were not recorded. */
    const bool is_short_lived = event->value == GPOINTER_TO_SIZE(*latest_block(decoder)) &&
                                !memory_of(decoder->process)->is_sampled;
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = event->kind == EVENT_FREE   ? apply_free
                     : event->kind == EVENT_MOVE ? apply_move
                                                 : apply_failed_move;
    ordered->words[0] = event->value | (is_short_lived ? SHORT_LIVED : 0);
    ordered->pointer = decoder->ordered_events; /* it serves to identify the buffer */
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
