#include "manager/heap/process_memory.h"

#include "manager/heap/allocation_stacks.h"
#include "manager/heap/heap_notes.h"
#include "manager/heap/heap_profile.h"
#include "manager/util/locked.h"
#include "manager/util/memory_room.h"
#include "protocol/categories.h"

/* About what a heap takes once it is reduced. */
enum { REDUCED_HEAP_BYTES = 48 * REDUCED_HEAP_BLOCKS, SHORTAGE_CHECK_NS = 50 * NS_PER_MS };

static void inherit(struct heap *heap, struct process_state *parent)
{
    LOCKED(&parent->sequencer.lock);
    struct heap *parents = memory_of(parent)->heap;

    heap->interval = parents->interval;
    heap_inherit(heap, parents, timebase_now(recording_timebase(parent->recording)));
}

/* For the main thread. All processes share one reading of the limits. */
static const char *recent_shortage(void)
{
    static const char *shortage;
    static uint64_t checked_ns;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (now - checked_ns >= SHORTAGE_CHECK_NS) {
        shortage = memory_shortage(paged_tables_bytes());
        checked_ns = now;
    }
    return shortage;
}

/* A heap checks the limits as it grows, but the program or the calls may take the memory later. */
static void reduce_if_short(struct process_state *process)
{
    const char *shortage = paged_tables_bytes() > REDUCED_HEAP_BYTES ? recent_shortage() : NULL;

    if (!shortage)
        return;
    LOCKED(&process->sequencer.lock);
    struct heap *heap = memory_of(process)->heap;
    if (!heap->shortage && block_table_bytes(&heap->blocks) > REDUCED_HEAP_BYTES)
        heap_reduce(heap, heap->counter.open.last.time, shortage);
}

void *process_memory_new(struct process_state *process, struct process_state *parent)
{
    struct recording *recording = process->recording;
    const uint32_t sample_bytes = (uint32_t)recording_settings(recording)->heap_sample;
    const size_t spans = heap_counter_spans(recording);
    struct process_memory *memory = g_new(struct process_memory, 1);

    *memory = (struct process_memory){
        .intervals = recording_intervals(recording),
        .is_sampled = sample_bytes > 0,
        .heap = heap_new(process->info, sample_bytes, spans),
        .timeline = {recording, process->info},
        .resident = resident_new(process, spans, reduce_if_short),
    };
    memory->heap->interval = memory->intervals->latest;
    if (parent && parent->categories & category_bit(CATEGORY_HEAP))
        inherit(memory->heap, parent);
    return memory;
}

void process_memory_free(void *state)
{
    struct process_memory *memory = state;

    g_clear_pointer(&memory->resident, resident_free);
    heap_timeline_clear(&memory->timeline);
    heap_unref(memory->heap);
    g_free(memory);
}

static void forget_older_blocks(struct process_state *process, uint64_t start)
{
    struct heap *heap = memory_of(process)->heap;

    if (block_table_count(&heap->blocks) > 0)
        heap_note_missed_frees(process->recording,
                               "recording was stopped for a while, so older blocks are left out");
    heap_forget_blocks(heap, start);
}

struct heap *process_heap_at(struct process_state *process, uint64_t time)
{
    const struct process_memory *memory = memory_of(process);
    uint64_t start;

    if (G_UNLIKELY(intervals_catch_up(memory->intervals, &memory->heap->interval, time, &start)))
        forget_older_blocks(process, start);
    return memory->heap;
}

static void classify(void *stack, void *pointer, void *symbols)
{
    struct site *site = pointer;

    site->is_kept_by_runtime =
        site->live.blocks > 0 && is_kept_by_runtime(symbols, stack, site->live);
}

static void note_reduction(struct recording *recording, const char *shortage)
{
    g_autofree char *text = g_strdup_printf(
        DIAGNOSTIC_WARNING "memory ran short %s, so only a sample of the live heap blocks was "
                           "followed: peaks, leaks and short-lived blocks are estimates",
        shortage);

    recording_note(recording, text, 0);
}

void process_memory_end(struct process_state *process, const struct process_end *end)
{
    struct process_memory *memory = memory_of(process);
    struct heap *heap = process_heap_at(process, end->time);

    if (heap->shortage)
        note_reduction(process->recording, heap->shortage);
    /* A process that goes on to another program leaks nothing. */
    heap->was_replaced = end->was_replaced;
    if (!heap->was_replaced) {
        const bool is_stopped = end->time > intervals_find(memory->intervals, heap->interval)->stop;
        heap->is_live = end->goes_on || is_stopped;
        if (is_stopped && !end->goes_on && block_table_count(&heap->blocks) > 0)
            heap_note_missed_frees(process->recording,
                                   "a process ended while recording was stopped");
        g_hash_table_foreach(heap->sites, classify, recording_symbols(process->recording));
        heap_timeline_add_leaks(&memory->timeline, heap);
    }
    /* One without a name was granted for a fork that never came. */
    if (process->info->name[0]) {
        heap_timeline_add_counter(&memory->timeline, "heap", &heap->counter);
        heap_timeline_add_counter(&memory->timeline, "resident", resident_series(memory->resident));
    }
    g_clear_pointer(&memory->resident, resident_free);
    heap_end(heap, end->time);
    heap_profile_add(process->recording, heap, process->categories & category_bit(CATEGORY_HEAP));
}

bool heap_origin_of(struct process_state *process, uint64_t address, const struct stack **stack,
                    uint64_t *size, uint64_t *offset)
{
    struct block block;

    if (!block_table_find_around(&memory_of(process)->heap->blocks, address, &block))
        return false;
    *stack = allocating_caller(recording_symbols(process->recording), block.site->stack);
    *size = block.size;
    *offset = address - block.address;
    return true;
}
