#include "manager/mmap/mmap_events.h"

#include <unistd.h>

#include "manager/heap/allocation_stacks.h"
#include "manager/heap/process_memory.h"
#include "manager/heap/resident_peak.h"
#include "manager/mmap/mmap_profile.h"
#include "manager/state/decode_context.h"
#include "manager/util/locked.h"
#include "protocol/backtrace.h"
#include "protocol/categories.h"

/* An ordered event's words are the start of its range, with its flags above that, and its end. */
enum { FLAGS_SHIFT = SLOT_GENERATION_SHIFT };

/* Under the sequencer's lock, until the process ends. */
struct process_mappings {
    struct mapped_memory *memory;
    uint32_t interval;    /* in which its ranges were mapped */
    uint32_t moved_flags; /* from apply_move, for the ordered event that follows it */
};

static struct process_mappings *mappings_of(const struct process_state *process)
{
    return process->families[FAMILY_MMAP];
}

/* If recording has stopped and started again by `time`, the older ranges are forgotten. */
static struct mapped_memory *memory_at(const struct process_state *process, uint64_t time)
{
    struct process_mappings *mappings = mappings_of(process);
    uint64_t start;

    if (intervals_catch_up(recording_intervals(process->recording), &mappings->interval, time,
                           &start))
        mapped_memory_forget(mappings->memory, start);
    return mappings->memory;
}

static struct mapped_range range_of(const struct ordered_event *ordered)
{
    return (struct mapped_range){ordered->words[0] & SLOT_VALUE_MASK, ordered->words[1],
                                 .flags = (uint32_t)(ordered->words[0] >> FLAGS_SHIFT)};
}

static void apply_move(struct process_state *process, const struct ordered_event *ordered)
{
    mappings_of(process)->moved_flags =
        mapped_memory_unmapped_flags(memory_at(process, ordered->time), ordered->pointer);
}

static void apply_map(struct process_state *process, const struct ordered_event *ordered)
{
    struct mapped_range range = range_of(ordered);

    if (range.flags & RANGE_WAS_MOVED)
        range.flags = mappings_of(process)->moved_flags;
    mapped_memory_map(memory_at(process, ordered->time), ordered->time, range, ordered->pointer);
}

static void apply_protect(struct process_state *process, const struct ordered_event *ordered)
{
    mapped_memory_protect(memory_at(process, ordered->time), ordered->time, range_of(ordered),
                          ordered->pointer);
}

static void apply_unmap(struct process_state *process, const struct ordered_event *ordered)
{
    mapped_memory_unmap(memory_at(process, ordered->time), ordered->time, range_of(ordered),
                        ordered->pointer);
}

static void apply_failed_unmap(struct process_state *process, const struct ordered_event *ordered)
{
    mapped_memory_undo_unmap(memory_at(process, ordered->time), ordered->time, ordered->words[0],
                             ordered->pointer);
}

/* Where the kernel takes the range to end. If it would refuse the range, that is at its start. */
static uint64_t end_of(uint64_t start, uint64_t size)
{
    const uint64_t in_page = (uint64_t)getpagesize() - 1;

    return start & in_page || size > SLOT_VALUE_MASK - start ? start
                                                             : (start + size + in_page) & ~in_page;
}

/* The address of the buffer's array of ordered events identifies the thread. */
static void add_for_thread(struct decoder *decoder, const struct event *event, uint64_t size,
                           void (*apply)(struct process_state *, const struct ordered_event *))
{
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);

    ordered->apply = apply;
    ordered->words[0] = event->value;
    ordered->words[1] = end_of(event->value, size);
    ordered->pointer = decoder->ordered_events;
}

static void on_range(struct decoder *decoder, const struct event *event)
{
    const struct range_payload *payload = event->payload;
    const size_t head = offsetof(struct range_payload, backtrace);

    if (event->size < head || payload->flags & ~(uint64_t)RANGE_ALL_FLAGS) {
        decoder->damaged_slots++;
        return;
    }
    const uint64_t end = end_of(event->value, payload->size);
    if (end == event->value)
        return;
    const struct stack *stack = event_stack(decoder, payload->backtrace, event->size - head);
    if (payload->flags & RANGE_MAY_BE_ARENA &&
        is_inside_allocator(recording_symbols(decoder->recording), stack))
        return;
    /* The two ordered events have one stamp, so no other comes between them. */
    if (payload->flags & RANGE_WAS_MOVED)
        add_for_thread(decoder, event, 0, apply_move);
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = event->kind == EVENT_MAP ? apply_map : apply_protect;
    ordered->words[0] = event->value | (payload->flags & ~(uint64_t)RANGE_MAY_BE_ARENA)
                                           << FLAGS_SHIFT;
    ordered->words[1] = end;
    ordered->pointer = (void *)stack;
}

static void on_unmap(struct decoder *decoder, const struct event *event)
{
    uint64_t size;

    if (event_payload(decoder, event, &size, sizeof size))
        add_for_thread(decoder, event, size, apply_unmap);
}

static void on_failed_unmap(struct decoder *decoder, const struct event *event)
{
    add_for_thread(decoder, event, 0, apply_failed_unmap);
}

static struct process_mappings inherit(struct process_state *parent, size_t counter_spans)
{
    LOCKED(&parent->sequencer.lock);
    const struct process_mappings *parents = mappings_of(parent);
    const uint64_t now = timebase_now(recording_timebase(parent->recording));

    return (struct process_mappings){mapped_memory_new(parents->memory, now, counter_spans),
                                     parents->interval};
}

static void *process_mappings_new(struct process_state *process, struct process_state *parent)
{
    const size_t spans = heap_counter_spans(process->recording);
    const struct process_mappings mappings =
        parent && parent->categories & category_bit(CATEGORY_HEAP)
            ? inherit(parent, spans)
            : (struct process_mappings){mapped_memory_new(NULL, 0, spans),
                                        recording_intervals(process->recording)->latest};

    return g_memdup2(&mappings, sizeof mappings);
}

static void process_mappings_free(void *state)
{
    mapped_memory_free(((struct process_mappings *)state)->memory);
    g_free(state);
}

static void process_mappings_end(struct process_state *process, const struct process_end *end)
{
    const struct mapped_memory *memory = memory_at(process, end->time);

    if (memory->has_overflowed)
        recording_note(process->recording,
                       DIAGNOSTIC_WARNING "a process had too many separate mappings to follow: the "
                                          "peaks and live bytes of --by mmap are too low",
                       0);
    mmap_profile_add(process->recording, memory, end->was_replaced);
    resident_peak_explain(process, memory_of(process)->heap->peak_bytes,
                          memory->totals[MMAP_ANONYMOUS].peak_bytes);
    /* One without a name was granted for a fork that never came. */
    if (process->info->name[0])
        heap_timeline_add_counter(&memory_of(process)->timeline, "mmap", &memory->counter);
}

const struct event_family MMAP_FAMILY = {
    .handlers =
        {
            [EVENT_MAP] = on_range,
            [EVENT_PROTECT] = on_range,
            [EVENT_UNMAP] = on_unmap,
            [EVENT_UNMAP_FAILED] = on_failed_unmap,
        },
    .create = mmap_profile_new,
    .destroy = mmap_profile_free,
    .export = mmap_profile_export,
    .process_create = process_mappings_new,
    .process_destroy = process_mappings_free,
    .process_end = process_mappings_end,
};
