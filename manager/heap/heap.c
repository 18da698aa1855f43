#include "manager/heap/heap.h"

#include "base/hash.h"
#include "manager/util/memory_room.h"

struct moving_block {
    struct block block;
    uint64_t sample_bytes; /* the heap's, when the block was taken out */
    bool is_short_lived;
};

struct heap *heap_new(struct process_info *process, uint32_t sample_bytes, size_t counter_spans)
{
    struct heap *heap = g_atomic_rc_box_new0(struct heap);

    heap->process = process_info_ref(process);
    heap->sample_bytes = heap->provider_sample_bytes = sample_bytes;
    heap->unchecked_blocks = REDUCED_HEAP_BLOCKS;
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
    if (block_table_count(&parent->blocks) == 0)
        return;
    child->ancestors = g_ptr_array_new_with_free_func(heap_unref);
    for (guint i = 0; parent->ancestors && i < parent->ancestors->len; i++)
        g_ptr_array_add(child->ancestors, heap_ref(parent->ancestors->pdata[i]));
    g_ptr_array_add(child->ancestors, heap_ref(parent));
    block_table_copy(&child->blocks, &parent->blocks);
    child->sample_bytes = parent->sample_bytes;
    child->shortage = parent->shortage;
    child->unchecked_blocks = parent->unchecked_blocks;
    child->live_bytes = parent->live_bytes;
    note_size(child, time);
}

static inline struct amount amount_of(const struct block *block, uint64_t sample_bytes)
{
    return G_UNLIKELY(sample_bytes) ? sample_estimate(block->address, block->size, sample_bytes)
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
    const struct amount amount = amount_of(block, heap->sample_bytes);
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

static void forget_block(void *heap, const struct block *block)
{
    count_live(heap, block, UINT64_MAX, false);
}

static G_GNUC_NO_INLINE void displace(struct heap *heap, uint64_t address)
{
    struct block block;

    if (block_table_take(&heap->blocks, address, &block))
        forget_block(heap, &block);
}

static inline struct amount add_block(struct heap *heap, struct block block, bool was_short_lived)
{
    while (G_UNLIKELY(!block_table_add(&heap->blocks, block.address, block.size, block.site)))
        displace(heap, block.address);
    return count_live(heap, &block, 1, was_short_lived);
}

struct reduction {
    struct heap *heap;
    uint64_t sample_bytes;
    GArray *kept; /* of struct block */
};

static void resample_block(void *context, const struct block *block)
{
    const struct reduction *reduction = context;
    struct heap *heap = reduction->heap;

    forget_block(heap, block);
    if (sample_keeps(block->size, heap->sample_bytes, reduction->sample_bytes, &heap->random))
        g_array_append_vals(reduction->kept, block, 1);
}

void heap_reduce(struct heap *heap, uint64_t time, const char *shortage)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct block));
    struct reduction reduction = {
        heap, sample_bytes_for(&heap->blocks, heap->sample_bytes, REDUCED_HEAP_BLOCKS / 2), kept};

    block_table_visit(&heap->blocks, resample_block, &reduction);
    block_table_clear(&heap->blocks);
    if (!heap->shortage)
        memory_give_back();
    heap->shortage = shortage;
    heap->unchecked_blocks = 0;
    heap->sample_bytes = reduction.sample_bytes;
    block_table_reserve(&heap->blocks, kept->len);
    for (guint i = 0; i < kept->len; i++)
        add_block(heap, g_array_index(kept, struct block, i), false);
    note_size(heap, time);
}

/* A table grows by less than it holds, and at most once between two of these checks. */
static void check_memory(struct heap *heap, uint64_t time)
{
    const size_t count = block_table_count(&heap->blocks);

    if (count < REDUCED_HEAP_BLOCKS)
        return;
    const char *shortage = heap->shortage ? heap->shortage : memory_shortage(paged_tables_bytes());
    if (shortage)
        heap_reduce(heap, time, shortage);
    else
        heap->unchecked_blocks = count + count / 4;
}

/* Returns the amount that was allocated. */
static G_GNUC_NO_INLINE struct amount
add_if_room(struct heap *heap, uint64_t time, uint64_t address, uint64_t size, struct site *site)
{
    const struct block block = {address, size, site};

    check_memory(heap, time);
    if (sample_keeps(size, heap->provider_sample_bytes, heap->sample_bytes, &heap->random))
        add_block(heap, block, false);
    else
        displace(heap, address);
    return amount_of(&block, heap->provider_sample_bytes);
}

void heap_allocate(struct heap *heap, uint64_t time, uint64_t address, uint64_t size,
                   const struct stack *stack)
{
    struct site *site = recent_site(heap, stack);
    const struct amount amount = G_LIKELY(block_table_count(&heap->blocks) < heap->unchecked_blocks)
                                     ? add_block(heap, (struct block){address, size, site}, false)
                                     : add_if_room(heap, time, address, size, site);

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

void heap_forget_blocks(struct heap *heap, uint64_t time)
{
    if (block_table_count(&heap->blocks) == 0)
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
    *moving = (struct moving_block){{0}, heap->sample_bytes, is_short_lived};
    if (block_table_take(&heap->blocks, address, &moving->block))
        count_live(heap, &moving->block, UINT64_MAX, is_short_lived);
}

void heap_undo_move(struct heap *heap, uint64_t time, const void *buffer, uint64_t address)
{
    struct moving_block *moving = g_hash_table_lookup(heap->moving, buffer);

    if (!moving || moving->block.address != address)
        return;
    if (sample_keeps(moving->block.size, moving->sample_bytes, heap->sample_bytes, &heap->random))
        add_block(heap, moving->block, moving->is_short_lived);
    moving->block.address = 0;
    note_size(heap, time);
}
