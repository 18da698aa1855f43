#include "manager/mmap/mapped_memory.h"

#include "protocol/backtrace.h"

struct unmapping {
    uint64_t start;
    uint32_t flags;
    GArray *pieces;
};

static GArray *new_pieces(void)
{
    return g_array_new(false, false, sizeof(struct mapped_range));
}

static struct mapped_range piece_at(const GArray *pieces, guint index)
{
    return g_array_index(pieces, struct mapped_range, index);
}

static void unmapping_free(void *pointer)
{
    struct unmapping *unmapping = pointer;

    g_array_unref(unmapping->pieces);
    g_free(unmapping);
}

static enum mmap_kind kind_of(uint32_t flags)
{
    return flags & RANGE_NO_ACCESS ? MMAP_RESERVED
           : flags & RANGE_IS_FILE ? MMAP_FILE
                                   : MMAP_ANONYMOUS;
}

/* `sign` is 1 or, modulo 2 to the 64, -1. */
static void count_live(struct mapped_memory *memory, struct mapped_range range, uint64_t sign)
{
    struct mmap_total *total = &memory->totals[kind_of(range.flags)];
    struct mmap_figures *figures = range.owner;
    const uint64_t change = sign * (range.end - range.start);

    total->live_bytes += change;
    if (!figures)
        return;
    if (figures->peak_number != total->peak_number) {
        figures->at_peak = figures->live_bytes;
        figures->peak_number = total->peak_number;
    }
    figures->live_bytes += change;
}

static void note_sizes(struct mapped_memory *memory, uint64_t time)
{
    for (struct mmap_total *total = memory->totals; total < memory->totals + MMAP_KINDS; total++) {
        if (total->live_bytes > total->peak_bytes) {
            total->peak_bytes = total->live_bytes;
            total->peak_number++;
        }
    }
    if (memory->totals[MMAP_ANONYMOUS].peak_bytes > 0)
        series_add(&memory->counter, time, memory->totals[MMAP_ANONYMOUS].live_bytes);
}

static bool is_full(struct mapped_memory *memory)
{
    const bool is_full = range_table_count(memory->ranges) >= MAX_MAPPED_RANGES;

    memory->has_overflowed |= is_full;
    return is_full;
}

/* Removes the range. `pieces` gets the parts of mappings that lay in it. */
static void take(struct mapped_memory *memory, struct mapped_range range, GArray *pieces)
{
    g_array_set_size(pieces, 0);
    range_table_take(memory->ranges, range.start, range.end, pieces);
    /* A hole in a range makes two of it. */
    const struct mapped_range *rest =
        pieces->len > 0 && is_full(memory) ? range_table_next(memory->ranges, range.end) : NULL;
    if (rest && rest->start == range.end)
        range_table_take(memory->ranges, rest->start, rest->end, pieces);
    for (guint i = 0; i < pieces->len; i++)
        count_live(memory, piece_at(pieces, i), UINT64_MAX);
}

static void put(struct mapped_memory *memory, struct mapped_range range)
{
    take(memory, range, memory->pieces);
    if (is_full(memory))
        return;
    range_table_add(memory->ranges, range);
    count_live(memory, range, 1);
}

static struct mmap_figures *figures_of(struct mapped_memory *memory, const struct stack *stack,
                                       uint32_t flags)
{
    struct mmap_site *site = g_hash_table_lookup(memory->sites, stack);

    if (!site)
        g_hash_table_insert(memory->sites, (void *)stack, site = g_new0(struct mmap_site, 1));
    return &site->of_kind[kind_of(flags)];
}

struct mapped_memory *mapped_memory_new(const struct mapped_memory *parent, uint64_t time,
                                        size_t counter_spans)
{
    struct mapped_memory *memory = g_new0(struct mapped_memory, 1);

    memory->ranges = parent ? range_table_copy_unowned(parent->ranges) : range_table_new();
    memory->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    memory->unmappings = g_hash_table_new_full(NULL, NULL, NULL, unmapping_free);
    memory->pieces = new_pieces();
    series_init(&memory->counter, counter_spans);
    for (enum mmap_kind kind = 0; parent && kind < MMAP_KINDS; kind++)
        memory->totals[kind].live_bytes = parent->totals[kind].live_bytes;
    note_sizes(memory, time);
    return memory;
}

void mapped_memory_free(struct mapped_memory *memory)
{
    range_table_free(memory->ranges);
    g_hash_table_unref(memory->sites);
    g_hash_table_unref(memory->unmappings);
    g_array_unref(memory->pieces);
    series_clear(&memory->counter);
    g_free(memory);
}

void mapped_memory_map(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                       const struct stack *stack)
{
    struct mmap_figures *figures = figures_of(memory, stack, range.flags);

    figures->mappings++;
    figures->bytes += range.end - range.start;
    range.owner = figures;
    put(memory, range);
    note_sizes(memory, time);
}

void mapped_memory_protect(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                           const struct stack *stack)
{
    const struct mapped_range *old;
    bool is_counted[MMAP_KINDS] = {false};

    for (uint64_t at = range.start; at < range.end &&
                                    (old = range_table_next(memory->ranges, at)) &&
                                    old->start < range.end;) {
        struct mapped_range piece = {MAX(old->start, at), MIN(old->end, range.end), NULL,
                                     (old->flags & RANGE_IS_FILE) |
                                         (range.flags & RANGE_NO_ACCESS)};
        at = piece.end;
        if (piece.flags == old->flags)
            continue;
        if (!(piece.flags & RANGE_NO_ACCESS)) {
            struct mmap_figures *figures = piece.owner = figures_of(memory, stack, piece.flags);
            figures->mappings += !is_counted[kind_of(piece.flags)];
            figures->bytes += piece.end - piece.start;
            is_counted[kind_of(piece.flags)] = true;
        }
        put(memory, piece);
    }
    note_sizes(memory, time);
}

void mapped_memory_unmap(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                         const void *thread)
{
    struct unmapping *unmapping = g_hash_table_lookup(memory->unmappings, thread);
    const struct mapped_range *first = range_table_next(memory->ranges, range.start);

    if (!unmapping) {
        unmapping = g_new(struct unmapping, 1);
        unmapping->pieces = new_pieces();
        g_hash_table_insert(memory->unmappings, (void *)thread, unmapping);
    }
    unmapping->start = range.start;
    unmapping->flags = first && first->start <= range.start ? first->flags : 0;
    take(memory, range, unmapping->pieces);
    note_sizes(memory, time);
}

void mapped_memory_undo_unmap(struct mapped_memory *memory, uint64_t time, uint64_t start,
                              const void *thread)
{
    const struct unmapping *unmapping = g_hash_table_lookup(memory->unmappings, thread);

    if (!unmapping || unmapping->start != start)
        return;
    for (guint i = 0; i < unmapping->pieces->len; i++)
        put(memory, piece_at(unmapping->pieces, i));
    g_hash_table_remove(memory->unmappings, thread);
    note_sizes(memory, time);
}

uint32_t mapped_memory_unmapped_flags(const struct mapped_memory *memory, const void *thread)
{
    const struct unmapping *unmapping = g_hash_table_lookup(memory->unmappings, thread);

    return unmapping ? unmapping->flags : 0;
}

void mapped_memory_forget(struct mapped_memory *memory, uint64_t time)
{
    take(memory, (struct mapped_range){0, UINT64_MAX}, memory->pieces);
    g_hash_table_remove_all(memory->unmappings);
    note_sizes(memory, time);
}

uint64_t mmap_site_at_peak(const struct mapped_memory *memory, const struct mmap_site *site,
                           enum mmap_kind kind)
{
    const struct mmap_figures *figures = &site->of_kind[kind];

    return figures->peak_number == memory->totals[kind].peak_number ? figures->at_peak
                                                                    : figures->live_bytes;
}
