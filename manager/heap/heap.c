#include "manager/heap/heap.h"

#include <math.h>

#include "base/hash.h"

struct moving_block {
    struct block block;
    bool is_short_lived;
};

struct heap *heap_new(struct process_info *process, uint32_t sample_bytes, size_t counter_spans)
{
    struct heap *heap = g_atomic_rc_box_new0(struct heap);

    heap->process = process_info_ref(process);
    heap->sample_bytes = sample_bytes;
    heap->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    heap->recent_sites = g_new0(struct site *, 1 << SITE_CACHE_BITS);
    heap->moving = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    series_init(&heap->counter, counter_spans);
    return heap;
}

struct heap *heap_ref(struct heap *heap)
{
    return g_atomic_rc_box_acquire(heap);
}

void heap_end(struct heap *heap, uint64_t time)
{
    heap->end_ns = time;
    block_table_clear(&heap->blocks);
    g_clear_pointer(&heap->recent_sites, g_free);
    g_clear_pointer(&heap->moving, g_hash_table_unref);
    series_clear(&heap->counter);
    g_clear_pointer(&heap->ancestors, g_ptr_array_unref);
}

static void heap_clear(void *pointer)
{
    struct heap *heap = pointer;

    heap_end(heap, 0);
    g_hash_table_unref(heap->sites);
    process_info_unref(heap->process);
}

void heap_unref(void *heap)
{
    g_atomic_rc_box_release_full(heap, heap_clear);
}

static inline void note_size(struct heap *heap, uint64_t time)
{
    series_add(&heap->counter, time, heap->live_bytes);
    if (heap->live_bytes > heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_ns = time;
        heap->peak_number++;
    }
}

void heap_inherit(struct heap *child, struct heap *parent, uint64_t time)
{
    if (parent->blocks.count == 0)
        return;
    child->ancestors = g_ptr_array_new_with_free_func(heap_unref);
    for (guint i = 0; parent->ancestors && i < parent->ancestors->len; i++)
        g_ptr_array_add(child->ancestors, heap_ref(parent->ancestors->pdata[i]));
    g_ptr_array_add(child->ancestors, heap_ref(parent));
    block_table_copy(&child->blocks, &parent->blocks);
    child->live_bytes = parent->live_bytes;
    note_size(child, time);
}

/* A sampled block stands for as many as the inverse of its chance of being picked. That is rounded
 * at random, so that sums are unbiased, but the same way at its allocation and at its free. */
static G_GNUC_NO_INLINE struct amount estimate(const struct block *block, uint32_t sample_bytes)
{
    const double blocks = -1 / expm1(-(double)MAX(block->size, 1) / sample_bytes);
    const uint64_t hash = hash_mix(block->address ^ block->size << 32);

    return (struct amount){(uint64_t)(blocks + (double)hash * 0x1p-64),
                           (uint64_t)(blocks * (double)block->size + 0.5)};
}

static inline struct amount amount_of(const struct heap *heap, const struct block *block)
{
    return heap->sample_bytes ? estimate(block, heap->sample_bytes)
                              : (struct amount){1, block->size};
}

struct amount site_at_peak(const struct site *site)
{
    return site->peak_number == site->heap->peak_number ? site->at_peak : site->live;
}

/* `sign` is 1 or, modulo 2 to the 64, -1. */
static inline struct amount count_live(struct heap *heap, const struct block *block, uint64_t sign,
                                       bool is_short_lived)
{
    const struct amount amount = amount_of(heap, block);
    struct site *site = block->site;

    heap->live_bytes += sign * amount.bytes;
    if (G_UNLIKELY(site->heap != heap))
        return amount;
    if (site->peak_number != heap->peak_number) {
        site->at_peak = site->live;
        site->peak_number = heap->peak_number;
    }
    site->live.blocks += sign * amount.blocks;
    site->live.bytes += sign * amount.bytes;
    site->short_lived -= is_short_lived ? sign * amount.blocks : 0;
    return amount;
}

static struct site *find_site(struct heap *heap, const struct stack *stack)
{
    struct site *site = g_hash_table_lookup(heap->sites, stack);

    if (!site) {
        site = g_new0(struct site, 1);
        site->stack = stack;
        site->heap = heap;
        g_hash_table_insert(heap->sites, (void *)stack, site);
    }
    return site;
}

static inline struct site *recent_site(struct heap *heap, const struct stack *stack)
{
    struct site **recent = &heap->recent_sites[hash_index((uint64_t)stack, SITE_CACHE_BITS)];

    if (!*recent || (*recent)->stack != stack)
        *recent = find_site(heap, stack);
    return *recent;
}

static inline struct amount add_block(struct heap *heap, struct block block, bool was_short_lived)
{
    struct block displaced;

    if (G_UNLIKELY(block_table_put(&heap->blocks, block, &displaced)))
        count_live(heap, &displaced, UINT64_MAX, false);
    return count_live(heap, &block, 1, was_short_lived);
}

void heap_allocate(struct heap *heap, uint64_t time, uint64_t address, uint64_t size,
                   const struct stack *stack)
{
    struct site *site = recent_site(heap, stack);
    const struct amount amount = add_block(heap, (struct block){address, size, site}, false);

    site->allocated.blocks += amount.blocks;
    site->allocated.bytes += amount.bytes;
    note_size(heap, time);
}

void heap_free(struct heap *heap, uint64_t time, uint64_t address, bool is_short_lived)
{
    struct block block;

    if (!block_table_take(&heap->blocks, address, &block))
        return;
    count_live(heap, &block, UINT64_MAX, is_short_lived);
    series_add(&heap->counter, time, heap->live_bytes);
}

static void forget_block(void *heap, const struct block *block)
{
    count_live(heap, block, UINT64_MAX, false);
}

void heap_forget_blocks(struct heap *heap, uint64_t time)
{
    if (heap->blocks.count == 0)
        return;
    block_table_visit(&heap->blocks, forget_block, heap);
    block_table_clear(&heap->blocks);
    note_size(heap, time);
}

/* The counter is left alone: it would dip in the middle of every realloc. */
void heap_begin_move(struct heap *heap, const void *buffer, uint64_t address, bool is_short_lived)
{
    struct moving_block *moving = g_hash_table_lookup(heap->moving, buffer);

    if (!moving)
        g_hash_table_insert(heap->moving, (void *)buffer, moving = g_new(struct moving_block, 1));
    *moving = (struct moving_block){.is_short_lived = is_short_lived};
    if (block_table_take(&heap->blocks, address, &moving->block))
        count_live(heap, &moving->block, UINT64_MAX, is_short_lived);
}

void heap_undo_move(struct heap *heap, uint64_t time, const void *buffer, uint64_t address)
{
    struct moving_block *moving = g_hash_table_lookup(heap->moving, buffer);

    if (!moving || moving->block.address != address)
        return;
    add_block(heap, moving->block, moving->is_short_lived);
    moving->block.address = 0;
    note_size(heap, time);
}
