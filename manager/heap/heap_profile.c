#include "manager/heap/heap_profile.h"

#include "manager/calls/stack_export.h"
#include "manager/heap/allocation_stacks.h"
#include "manager/heap/process_memory.h"
#include "manager/util/locked.h"

/* Past this many heaps, the one with the smallest peak is merged into `rest`. */
enum { MAX_HEAPS = 500 };

struct heap_profile {
    GPtrArray *ended;
    GHashTable *rest;         /* struct profile_allocation, by stack */
    GHashTable *of_all_ended; /* the same for all heaps that were added, with nothing live */
    uint64_t sample_bytes;    /* the most of any heap */
    bool was_recorded, is_live;
};

void *heap_profile_new(struct recording *recording)
{
    (void)recording;
    struct heap_profile *heaps = g_new0(struct heap_profile, 1);

    heaps->ended = g_ptr_array_new_with_free_func(heap_unref);
    heaps->rest = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    heaps->of_all_ended = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return heaps;
}

void heap_profile_free(void *state)
{
    struct heap_profile *heaps = state;

    g_ptr_array_unref(heaps->ended);
    g_hash_table_unref(heaps->rest);
    g_hash_table_unref(heaps->of_all_ended);
    g_free(heaps);
}

static void add_figures(struct profile_allocation *sum, const struct site *site, bool was_replaced)
{
    sum->allocations += site->allocated.blocks;
    sum->bytes += site->allocated.bytes;
    /* In a reduced heap, the first may be an estimate while the second is exact. */
    sum->short_lived += MIN(site->short_lived, site->allocated.blocks);
    if (!was_replaced && !site->is_kept_by_runtime) {
        sum->leaked_blocks += site->live.blocks;
        sum->leaked_bytes += site->live.bytes;
    }
}

static struct profile_allocation *sum_for(GHashTable *sums, void *stack)
{
    struct profile_allocation *sum = g_hash_table_lookup(sums, stack);

    if (!sum)
        g_hash_table_insert(sums, stack, sum = g_new0(struct profile_allocation, 1));
    return sum;
}

static void add_to_rest(void *stack, void *pointer, void *rest)
{
    const struct site *site = pointer;

    add_figures(sum_for(rest, stack), site, site->heap->was_replaced);
}

static void add_ended_site(void *stack, void *site, void *sums)
{
    add_figures(sum_for(sums, stack), site, true);
}

static struct heap *heap_at(const struct heap_profile *heaps, guint index)
{
    return heaps->ended->pdata[index];
}

void heap_profile_add(struct recording *recording, struct heap *heap, bool was_recorded)
{
    struct heap_profile *heaps = recording_family(recording, FAMILY_HEAP);
    guint smallest = 0;

    heaps->was_recorded |= was_recorded;
    if (g_hash_table_size(heap->sites) == 0)
        return;
    heaps->is_live |= heap->is_live;
    heaps->sample_bytes = MAX(heaps->sample_bytes, heap->sample_bytes);
    g_hash_table_foreach(heap->sites, add_ended_site, heaps->of_all_ended);
    g_ptr_array_add(heaps->ended, heap_ref(heap));
    if (heaps->ended->len <= MAX_HEAPS)
        return;
    for (guint i = 1; i < heaps->ended->len; i++)
        if (heap_at(heaps, i)->peak_bytes < heap_at(heaps, smallest)->peak_bytes)
            smallest = i;
    g_hash_table_foreach(heap_at(heaps, smallest)->sites, add_to_rest, heaps->rest);
    g_ptr_array_remove_index_fast(heaps->ended, smallest);
    recording_note(recording,
                   "only the 500 largest heaps have a peak and a flame graph; all are counted", 0);
}

bool heap_profile_was_recorded(const struct recording *recording)
{
    const struct heap_profile *heaps = recording_family(recording, FAMILY_HEAP);

    return heaps->was_recorded || heaps->ended->len > 0;
}

static void add_running_site(void *stack, void *site, void *sums)
{
    add_figures(sum_for(sums, stack), site, false);
}

static void copy_sum(void *stack, void *sum, void *sums)
{
    *sum_for(sums, stack) = *(const struct profile_allocation *)sum;
}

void heap_profile_offer(struct recording *recording, const GPtrArray *processes,
                        struct recent_rows *rows, struct profile_run *run)
{
    const struct heap_profile *heaps = recording_family(recording, FAMILY_HEAP);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter all;
    void *stack, *sum;

    g_hash_table_foreach(heaps->of_all_ended, copy_sum, sums);
    for (guint i = 0; i < processes->len; i++) {
        struct process_state *process = processes->pdata[i];
        LOCKED(&process->sequencer.lock);
        const struct heap *heap = memory_of(process)->heap;
        g_hash_table_foreach(heap->sites, add_running_site, sums);
        run->peak_heap_bytes += heap->live_bytes;
        run->heap_sample_bytes = MAX(run->heap_sample_bytes, heap->sample_bytes);
    }
    run->heap_is_live = true;
    for (g_hash_table_iter_init(&all, sums); g_hash_table_iter_next(&all, &stack, &sum);)
        recent_rows_offer(
            rows, SCHEMA_ALLOCATIONS, stack, sum,
            (struct row_stacks){allocating_caller(recording_symbols(recording), stack)});
}

struct exporter {
    struct symbol_registry *symbols;
    struct profile_builder *builder;
    struct stack_export *stacks;
};

static void export_row(void *stack, void *row, void *context)
{
    const struct exporter *exporter = context;

    ((struct profile_allocation *)row)->stack =
        stack_export_row(exporter->stacks, allocating_caller(exporter->symbols, stack));
    profile_builder_add(exporter->builder, SCHEMA_ALLOCATIONS, row);
}

static void export_site(void *stack, void *pointer, void *exporter)
{
    const struct site *site = pointer;
    struct profile_allocation row = {site->heap->process->pid};

    add_figures(&row, site, site->heap->was_replaced);
    if (site->heap->has_peak) {
        row.peak_blocks = site_at_peak(site).blocks;
        row.peak_bytes = site_at_peak(site).bytes;
    }
    export_row(stack, &row, exporter);
}

/* A process that has run several programs has one peak, and ends with the last of them. */
static void export_heap(const struct heap_profile *heaps, struct heap *heap,
                        struct exporter *exporter)
{
    struct profile_process row = {heap->process->pid, heap->process->name, heap->peak_bytes,
                                  heap->peak_ns, heap->end_ns};

    heap->has_peak = true;
    for (guint i = 0; i < heaps->ended->len; i++) {
        const struct heap *other = heap_at(heaps, i);
        if (other->process->pid != row.pid)
            continue;
        row.end_ns = MAX(row.end_ns, other->end_ns);
        if (other->peak_bytes > row.peak_bytes ||
            (other->peak_bytes == row.peak_bytes && other->peak_ns > row.peak_ns))
            heap->has_peak = false;
    }
    if (heap->has_peak)
        profile_builder_add(exporter->builder, SCHEMA_PROCESSES, &row);
    g_hash_table_foreach(heap->sites, export_site, exporter);
}

void heap_profile_export(struct recording *recording, struct profile *profile)
{
    const struct heap_profile *heaps = recording_family(recording, FAMILY_HEAP);
    struct symbol_registry *symbols = recording_symbols(recording);
    struct profile_builder *builder = profile_builder_new(profile);
    struct exporter exporter = {symbols, builder, stack_export_new(symbols, builder)};
    struct profile_run *run = &profile->run;

    for (guint i = 0; i < heaps->ended->len; i++) {
        struct heap *heap = heap_at(heaps, i);
        export_heap(heaps, heap, &exporter);
        run->peak_heap_bytes = MAX(run->peak_heap_bytes, heap->peak_bytes);
    }
    run->heap_is_live = heaps->is_live;
    run->heap_sample_bytes = heaps->sample_bytes;
    g_hash_table_foreach(heaps->rest, export_row, &exporter);
    stack_export_free(exporter.stacks);
    profile_builder_free(builder);
}
