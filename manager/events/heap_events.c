#include "manager/events/heap_events.h"

#include "manager/events/heap_timeline.h"
#include "manager/profile/allocation_stacks.h"
#include "manager/profile/heap.h"
#include "protocol/backtrace.h"

/* Above the address, in a step's first word. */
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

static void apply_allocation(struct provider *provider, const struct step *step)
{
    heap_catch_up(provider, step->time);
    heap_allocate(provider->heap, step->time, step->words[0], step->words[1], step->pointer);
    if (G_UNLIKELY(step->words[1] >= LARGE_BLOCK_BYTES))
        heap_mark_large_block(provider, step->words[0], step->words[1], step->pointer);
}

static void apply_free(struct provider *provider, const struct step *step)
{
    heap_catch_up(provider, step->time);
    heap_free(provider->heap, step->time, step->words[0] & SLOT_VALUE_MASK,
              step->words[0] & SHORT_LIVED);
}

static void apply_move(struct provider *provider, const struct step *step)
{
    heap_begin_move(provider->heap, step->pointer, step->words[0] & SLOT_VALUE_MASK,
                    step->words[0] & SHORT_LIVED);
}

static void apply_failed_move(struct provider *provider, const struct step *step)
{
    heap_undo_move(provider->heap, step->time, step->pointer, step->words[0] & SLOT_VALUE_MASK);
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
    struct step *step = decoder_add_step(decoder, event);
    step->apply = apply_allocation;
    step->words[0] = decoder->stack.track->latest_block = event->value;
    step->words[1] = payload->size;
    step->pointer = (void *)stack;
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
    struct step *step = decoder_add_step(decoder, event);
    step->apply = event->kind == EVENT_FREE   ? apply_free
                  : event->kind == EVENT_MOVE ? apply_move
                                              : apply_failed_move;
    step->words[0] = event->value | (is_short_lived ? SHORT_LIVED : 0);
    step->pointer = decoder->steps; /* which stands for the buffer */
}

bool heap_origin_of(struct provider *provider, uint64_t address, const struct stack **stack,
                    uint64_t *offset)
{
    struct block block;

    if (!block_table_find_around(&provider->heap->blocks, address, &block))
        return false;
    *stack = allocating_caller(provider->recording->code, block.site->stack);
    *offset = address - block.address;
    return true;
}
