#include "formats/util/time_sorter.h"

#include "formats/util/spool.h"

enum {
    BATCH_ITEMS = 1 << 16, /* few enough to be sorted in the cache */
    BATCH_PAYLOAD_BYTES = 16 << 20,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    MERGE_BYTES = 64 << 20, /* shared among the runs */
    RUN_BUFFER_MIN = 512,
    RUN_BUFFER_MAX = 64 << 10,
};

G_STATIC_ASSERT((int)TIME_SORTER_MAX_PAYLOAD <= (int)BATCH_PAYLOAD_BYTES);

struct sort_key {
    uint64_t value;
    uint32_t item;
};

struct run {
    uint64_t offset, end; /* what is still in the file */
    char *buffer;
    size_t capacity, start, filled;
};

struct time_sorter {
    bool by_track;
    struct spool *file;
    GArray *runs;

    /* While adding. */
    struct sort_item *items;
    struct sort_key *keys, *spare_keys;
    char *payloads;
    uint32_t count, payload_bytes;

    /* While merging: the unfinished runs, as a heap. */
    struct run **heap;
    size_t heap_size;
};

struct time_sorter *time_sorter_new(bool by_track, GError **error)
{
    struct spool *file = spool_new_scratch(error);

    if (!file)
        return NULL;
    struct time_sorter *sorter = g_new(struct time_sorter, 1);
    *sorter = (struct time_sorter){
        .by_track = by_track,
        .file = file,
        .runs = g_array_new(false, false, sizeof(struct run)),
        .items = g_new(struct sort_item, BATCH_ITEMS),
        .keys = g_new(struct sort_key, BATCH_ITEMS),
        .spare_keys = g_new(struct sort_key, BATCH_ITEMS),
        .payloads = g_malloc0(BATCH_PAYLOAD_BYTES),
    };
    return sorter;
}

void time_sorter_free(struct time_sorter *sorter)
{
    for (guint i = 0; i < sorter->runs->len; i++)
        g_free(g_array_index(sorter->runs, struct run, i).buffer);
    g_array_unref(sorter->runs);
    spool_free(sorter->file);
    g_free(sorter->items);
    g_free(sorter->keys);
    g_free(sorter->spare_keys);
    g_free(sorter->payloads);
    g_free(sorter->heap);
    g_free(sorter);
}

static void sort_by_digit(struct time_sorter *sorter, uint64_t least, unsigned shift)
{
    struct sort_key *from = sorter->keys, *to = sorter->spare_keys;
    uint32_t count = sorter->count, places[DIGITS + 1] = {0};

    for (uint32_t i = 0; i < count; i++)
        places[((from[i].value - least) >> shift) % DIGITS + 1]++;
    for (unsigned digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[places[((from[i].value - least) >> shift) % DIGITS]++] = from[i];
    sorter->keys = to;
    sorter->spare_keys = from;
}

/* A stable radix sort, over only the digits in which the keys differ. */
static void sort_keys(struct time_sorter *sorter)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    bool sorted = true;

    for (uint32_t i = 0; i < sorter->count; i++) {
        sorted &= sorter->keys[i].value >= greatest;
        least = MIN(least, sorter->keys[i].value);
        greatest = MAX(greatest, sorter->keys[i].value);
    }
    for (unsigned shift = 0; !sorted && shift < 64 && (greatest - least) >> shift;
         shift += DIGIT_BITS)
        sort_by_digit(sorter, least, shift);
}

static int compare_ties(const void *a, const void *b, void *items)
{
    uint32_t first = ((const struct sort_key *)a)->item,
             second = ((const struct sort_key *)b)->item;
    const struct sort_item *all = items;

    if (all[first].end != all[second].end)
        return all[first].end > all[second].end ? -1 : 1;
    return first < second ? -1 : 1;
}

static void sort_batch(struct time_sorter *sorter)
{
    for (uint32_t i = 0; i < sorter->count; i++)
        sorter->keys[i] = (struct sort_key){sorter->items[i].time, i};
    sort_keys(sorter);

    struct sort_key *keys = sorter->keys;
    for (uint32_t first = 0, next = 1; first < sorter->count; first = next++) {
        while (next < sorter->count && keys[next].value == keys[first].value)
            next++;
        if (next - first > 1)
            qsort_r(keys + first, next - first, sizeof *keys, compare_ties, sorter->items);
    }
    if (sorter->by_track) {
        for (uint32_t i = 0; i < sorter->count; i++)
            keys[i].value = sorter->items[keys[i].item].track;
        sort_keys(sorter);
    }
}

static void write_run(struct time_sorter *sorter)
{
    struct spool *file = sorter->file;
    struct run run = {.offset = spool_size(file)};

    sort_batch(sorter);
    for (uint32_t i = 0; i < sorter->count; i++) {
        const struct sort_item *item = &sorter->items[sorter->keys[i].item];

        spool_commit(file, mempcpy(spool_reserve(file, sizeof *item), item, sizeof *item));
        if (item->size > 0)
            spool_write(file, sorter->payloads + item->offset, item->size);
    }
    run.end = spool_size(file);
    g_array_append_val(sorter->runs, run);
    sorter->count = sorter->payload_bytes = 0;
}

void *time_sorter_add(struct time_sorter *sorter, const struct sort_item *item)
{
    if (sorter->count == BATCH_ITEMS || item->size > BATCH_PAYLOAD_BYTES - sorter->payload_bytes)
        write_run(sorter);

    uint32_t offset = sorter->payload_bytes;
    sorter->items[sorter->count++] =
        (struct sort_item){item->time, item->end, item->track, item->tag, item->size, offset};
    sorter->payload_bytes += item->size;
    return sorter->payloads + offset;
}

static struct sort_item *head_of(const struct run *run)
{
    return (struct sort_item *)(run->buffer + run->start);
}

/* Makes `wanted` bytes ready at the run's head. False when the run has ended. */
static bool fill(struct time_sorter *sorter, struct run *run, size_t wanted)
{
    size_t ready = run->filled - run->start;

    if (ready >= wanted)
        return true;
    memmove(run->buffer, run->buffer + run->start, ready);
    if (wanted > run->capacity)
        run->buffer = g_realloc(run->buffer, run->capacity = wanted);

    size_t size = MIN(run->capacity - ready, run->end - run->offset);
    if (!spool_read(sorter->file, run->offset, run->buffer + ready, size))
        return false;
    run->offset += size;
    run->start = 0;
    run->filled = ready + size;
    return run->filled >= wanted;
}

static bool load_head(struct time_sorter *sorter, struct run *run)
{
    return fill(sorter, run, sizeof(struct sort_item)) &&
           fill(sorter, run, sizeof(struct sort_item) + head_of(run)->size);
}

static bool comes_first(const struct time_sorter *sorter, const struct run *a, const struct run *b)
{
    const struct sort_item *x = head_of(a), *y = head_of(b);

    if (sorter->by_track && x->track != y->track)
        return x->track < y->track;
    if (x->time != y->time)
        return x->time < y->time;
    return x->end != y->end ? x->end > y->end : a < b;
}

static void sift_down(struct time_sorter *sorter, size_t at)
{
    struct run **heap = sorter->heap;

    for (size_t child; (child = 2 * at + 1) < sorter->heap_size; at = child) {
        struct run *run = heap[at];

        if (child + 1 < sorter->heap_size && comes_first(sorter, heap[child + 1], heap[child]))
            child++;
        if (comes_first(sorter, run, heap[child]))
            break;
        heap[at] = heap[child];
        heap[child] = run;
    }
}

static void start_merge(struct time_sorter *sorter)
{
    write_run(sorter);
    g_clear_pointer(&sorter->payloads, g_free);

    size_t share = MERGE_BYTES / sorter->runs->len;
    sorter->heap = g_new(struct run *, sorter->runs->len);
    sorter->heap_size = 0;
    for (guint i = 0; i < sorter->runs->len; i++) {
        struct run *run = &g_array_index(sorter->runs, struct run, i);

        run->capacity = CLAMP(share, RUN_BUFFER_MIN, RUN_BUFFER_MAX);
        run->buffer = g_malloc(run->capacity);
        if (load_head(sorter, run))
            sorter->heap[sorter->heap_size++] = run;
    }
    for (size_t at = sorter->heap_size / 2; at-- > 0;)
        sift_down(sorter, at);
}

struct sort_item *time_sorter_next(struct time_sorter *sorter, GError **error)
{
    if (!sorter->heap) {
        start_merge(sorter);
    } else if (sorter->heap_size > 0) {
        struct run *run = sorter->heap[0];

        run->start += sizeof(struct sort_item) + head_of(run)->size;
        if (!load_head(sorter, run))
            sorter->heap[0] = sorter->heap[--sorter->heap_size];
        sift_down(sorter, 0);
    }
    if (sorter->file->failure && !spool_flush(sorter->file, error))
        return NULL;
    return sorter->heap_size > 0 ? head_of(sorter->heap[0]) : NULL;
}
