#include "manager/heap/heap_events.h"

#include "manager/heap/allocation_stacks.h"
#include "manager/heap/heap.h"
#include "manager/heap/heap_timeline.h"
#include "protocol/backtrace.h"

/* Above the address, in a ordered event's first word. */
#define SHORT_LIVED (UINT64_C(1) << 63)

void heap_catch_up(struct provider *provider, uint64_t time)
{
    const struct intervals *intervals = provider->recording->intervals;
    const uint32_t latest = intervals->latest;

    if (G_LIKELY(provider->heap->interval == latest) ||
        time < intervals_find(intervals, latest)->start)
        return;
    provider->heap->interval = latest;
    heap_forget_blocks(provider->heap, intervals_find(intervals, latest)->start);
}

static void apply_allocation(struct provider *provider, const struct ordered_event *ordered)
{
    heap_catch_up(provider, ordered->time);
    heap_allocate(provider->heap, ordered->time, ordered->words[0], ordered->words[1],
                  ordered->pointer);
    if (G_UNLIKELY(ordered->words[1] >= LARGE_BLOCK_BYTES))
        heap_timeline_add_large_block(provider, ordered->words[0], ordered->words[1],
                                      ordered->pointer);
}

static void apply_free(struct provider *provider, const struct ordered_event *ordered)
{
    heap_catch_up(provider, ordered->time);
    heap_free(provider->heap, ordered->time, ordered->words[0] & SLOT_VALUE_MASK,
              ordered->words[0] & SHORT_LIVED);
}

static void apply_move(struct provider *provider, const struct ordered_event *ordered)
{
    heap_begin_move(provider->heap, ordered->pointer, ordered->words[0] & SLOT_VALUE_MASK,
                    ordered->words[0] & SHORT_LIVED);
}

static void apply_failed_move(struct provider *provider, const struct ordered_event *ordered)
{
    heap_undo_move(provider->heap, ordered->time, ordered->pointer,
                   ordered->words[0] & SLOT_VALUE_MASK);
}

void on_allocate(struct decoder *decoder, const struct event *event)
{
    const struct allocation_payload *payload = event->payload;

    if (event->size < sizeof payload->size || payload->size > SLOT_VALUE_MASK || !event->value) {
        decoder->damaged_slots++;
        return;
    }
    const struct stack *stack =
        stack_of_event(decoder, payload->backtrace, event->size - sizeof payload->size);
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = apply_allocation;
    ordered->words[0] = decoder->stack.track->latest_block = event->value;
    ordered->words[1] = payload->size;
    ordered->pointer = (void *)stack;
}

void on_free(struct decoder *decoder, const struct event *event)
{
    if (!event->value) {
        decoder->damaged_slots++;
        return;
    }
    /* Among samples, there is no telling whether the thread allocated in between. */
    const bool is_short_lived = event->value == decoder->stack.track->latest_block &&
                                !decoder->provider->config.heap_sample_bytes;
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = event->kind == EVENT_FREE   ? apply_free
                     : event->kind == EVENT_MOVE ? apply_move
                                                 : apply_failed_move;
    ordered->words[0] = event->value | (is_short_lived ? SHORT_LIVED : 0);
    ordered->pointer = decoder->ordered_events; /* which stands for the buffer */
}

bool heap_origin_of(struct provider *provider, uint64_t address, const struct stack **stack,
                    uint64_t *offset)
{
    struct block block;

    if (!block_table_find_around(&provider->heap->blocks, address, &block))
        return false;
    *stack = allocating_caller(provider->recording->symbols, block.site->stack);
    *offset = address - block.address;
    return true;
}
