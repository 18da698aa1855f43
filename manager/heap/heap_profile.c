#include "manager/heap/heap_profile.h"

#include "manager/calls/stack_export.h"
#include "manager/drain/buffer_reader.h"
#include "manager/heap/allocation_stacks.h"
#include "manager/heap/heap_events.h"
#include "manager/heap/heap_timeline.h"
#include "manager/heap/resident.h"
#include "manager/util/locked.h"
#include "protocol/categories.h"

/* Past this many, the process with the smallest peak is added to the rest. */
enum { MAX_HEAPS = 500 };

struct heap_profile {
    GPtrArray *ended;
    GHashTable *rest; /* struct profile_allocation, by stack */
};

struct heap_profile *heap_profile_new(void)
{
    struct heap_profile *heaps = g_new(struct heap_profile, 1);

    heaps->ended = g_ptr_array_new_with_free_func(heap_unref);
    heaps->rest = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return heaps;
}

void heap_profile_free(struct heap_profile *heaps)
{
    g_ptr_array_unref(heaps->ended);
    g_hash_table_unref(heaps->rest);
    g_free(heaps);
}

static void inherit(struct provider *child, const struct provider *parent)
{
    for (guint i = 0; i < parent->readers->len; i++)
        buffer_reader_drain(parent->readers->pdata[i], true);
    LOCKED((GMutex *)&parent->sequencer.lock);
    child->heap->interval = parent->heap->interval;
    heap_inherit(child->heap, parent->heap, timebase_now(child->recording->timebase));
}

void heap_profile_start(struct provider *provider, const struct provider *parent)
{
    const size_t spans = heap_counter_spans(provider->recording);

    provider->heap = heap_new(provider->process, provider->config.heap_sample_bytes, spans);
    provider->heap->interval = provider->recording->intervals->latest;
    provider->resident = resident_new(provider, spans);
    if (parent && parent->config.categories & category_bit(CATEGORY_HEAP))
        inherit(provider, parent);
}

void heap_profile_drop(struct provider *provider)
{
    g_clear_pointer(&provider->resident, resident_free);
    g_clear_pointer(&provider->heap, heap_unref);
    g_clear_pointer(&provider->memory_track, track_unref);
}

static void add_figures(struct profile_allocation *sum, const struct site *site, bool was_replaced)
{
    sum->allocations += site->allocated.blocks;
    sum->bytes += site->allocated.bytes;
    sum->short_lived += site->short_lived;
    if (!was_replaced && !site->is_kept_by_runtime) {
        sum->leaked_blocks += site->live.blocks;
        sum->leaked_bytes += site->live.bytes;
    }
}

static void add_to_rest(void *stack, void *pointer, void *rest)
{
    const struct site *site = pointer;
    struct profile_allocation *sum = g_hash_table_lookup(rest, stack);

    if (!sum)
        g_hash_table_insert(rest, stack, sum = g_new0(struct profile_allocation, 1));
    add_figures(sum, site, site->heap->was_replaced);
}

static struct heap *heap_at(const struct heap_profile *heaps, guint index)
{
    return heaps->ended->pdata[index];
}

static void retire(struct heap_profile *heaps, struct heap *heap, struct diagnostics *diagnostics)
{
    guint smallest = 0;

    g_ptr_array_add(heaps->ended, heap_ref(heap));
    if (heaps->ended->len <= MAX_HEAPS)
        return;
    for (guint i = 1; i < heaps->ended->len; i++)
        if (heap_at(heaps, i)->peak_bytes < heap_at(heaps, smallest)->peak_bytes)
            smallest = i;
    g_hash_table_foreach(heap_at(heaps, smallest)->sites, add_to_rest, heaps->rest);
    g_ptr_array_remove_index_fast(heaps->ended, smallest);
    diagnostics_add(diagnostics,
                    "only the 500 largest heaps have a peak and a flame graph; all are counted", 0);
}

static void classify(void *stack, void *pointer, void *symbols)
{
    struct site *site = pointer;

    site->is_kept_by_runtime = site->live.blocks > 0 && is_kept_by_runtime(symbols, stack);
}

void heap_profile_record_exec(struct provider *provider)
{
    provider->heap->was_replaced |= provider->state != PROVIDER_ENDED;
}

void heap_profile_end(struct provider *provider, uint64_t time, bool is_exiting)
{
    struct recording *recording = provider->recording;
    struct heap *heap = provider->heap;

    heap_catch_up(provider, time);
    if (is_exiting)
        resident_read(provider->resident);
    if (!heap->was_replaced) {
        g_hash_table_foreach(heap->sites, classify, recording->symbols);
        heap_timeline_add_leaks(provider);
    }
    /* One without a name was granted for a fork that never came. */
    if (provider->process->name[0]) {
        heap_timeline_add_counter(provider, "heap", &heap->counter);
        heap_timeline_add_counter(provider, "resident", &provider->resident->counter);
    }
    g_clear_pointer(&provider->resident, resident_free);
    heap_end(heap, time);
    if (g_hash_table_size(heap->sites) > 0)
        retire(recording->heaps, heap, recording->diagnostics);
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

void heap_profile_export(struct heap_profile *heaps, struct symbol_registry *symbols,
                         struct profile *profile)
{
    struct profile_builder *builder = profile_builder_new(profile);
    struct exporter exporter = {symbols, builder, stack_export_new(symbols, builder)};
    struct profile_run *run = &profile->run;

    for (guint i = 0; i < heaps->ended->len; i++) {
        struct heap *heap = heap_at(heaps, i);
        export_heap(heaps, heap, &exporter);
        run->peak_heap_bytes = MAX(run->peak_heap_bytes, heap->peak_bytes);
        run->heap_sample_bytes = MAX(run->heap_sample_bytes, heap->sample_bytes);
    }
    g_hash_table_foreach(heaps->rest, export_row, &exporter);
    stack_export_free(exporter.stacks);
    profile_builder_free(builder);
}
