#include "analysis/slices/sorter.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "fxt/file/scratch.h"
#include "support/radix_sort.h"

enum {
    KEYED_BATCH_ITEMS = 1 << 16, /* few enough to be sorted in the processor's cache */
    MAX_KEYED_BYTES_IN_MEMORY = 4 << 20,
    KEYED_BATCH_BYTES = 16 << 20,
    WRITE_BUFFER_BYTES = 128 << 10,
    MIN_WINDOW_BYTES = 512,
    MAX_WINDOW_BYTES = 64 << 10,
};

/* A keyed batch stays in place, and an array of these is sorted instead. */
struct index_entry {
    uint64_t key;
    char *item;
};

/* The items in memory, each followed by its payload. */
struct batch {
    char *bytes;
    size_t used, capacity, max_bytes;
    uint32_t count, max_count;
    struct index_entry *index, *spare_index; /* NULL unless the items have keys */
};

/* A sorted part of the scratch file, and a window on it while it is merged. */
struct run {
    uint64_t offset, end; /* the part that has not been read */
    char *head, *filled;  /* the next item, and the end of what has been read */
    char *window;
    size_t capacity;
};

struct disk_sort {
    struct disk_sort_layout layout; /* without keys, there are no payloads either */
    GCompareFunc compare;
    size_t memory;
    struct batch batch;
    bool adding;
    uint64_t added, taken;
    GError *error;

    int fd; /* of the scratch file; -1 until a run is written */
    uint64_t file_size;
    GArray *runs;

    /* The run that has the least item is kept out of the heap of the others. A trace is nearly
     * sorted, so that run usually has the next item too, and one comparison shows it. */
    struct run *least, **heap;
    size_t heap_size;
};

struct disk_sort *disk_sort_new(unsigned item_size, GCompareFunc compare, size_t memory)
{
    struct disk_sort *sorter = g_new(struct disk_sort, 1);

    *sorter = (struct disk_sort){
        .layout.item_size = item_size,
        .compare = compare,
        .memory = memory,
        .batch = {.max_bytes = memory, .max_count = INT32_MAX},
        .adding = true,
        .fd = -1,
        .runs = g_array_new(false, false, sizeof(struct run)),
    };
    return sorter;
}

struct disk_sort *disk_sort_new_keyed(const struct disk_sort_layout *layout, GCompareFunc compare,
                                      size_t memory)
{
    struct disk_sort *sorter = disk_sort_new(layout->item_size, compare, memory);

    sorter->layout = *layout;
    sorter->batch = (struct batch){
        .max_bytes = MIN(memory, KEYED_BATCH_BYTES),
        .max_count = KEYED_BATCH_ITEMS,
        .index = g_new(struct index_entry, KEYED_BATCH_ITEMS),
        .spare_index = g_new(struct index_entry, KEYED_BATCH_ITEMS),
    };
    return sorter;
}

static void free_batch(struct batch *batch)
{
    g_clear_pointer(&batch->bytes, g_free);
    g_clear_pointer(&batch->index, g_free);
    g_clear_pointer(&batch->spare_index, g_free);
}

void disk_sort_free(struct disk_sort *sorter)
{
    for (unsigned i = 0; i < sorter->runs->len; i++)
        g_free(g_array_index(sorter->runs, struct run, i).window);
    if (sorter->fd >= 0)
        close(sorter->fd);
    free_batch(&sorter->batch);
    g_array_unref(sorter->runs);
    g_free(sorter->heap);
    g_clear_error(&sorter->error);
    g_free(sorter);
}

/* The size of an item with its payload. */
static inline size_t size_of(const struct disk_sort_layout *layout, const char *item)
{
    uint32_t payload_size = 0;

    if (layout->key_count > 0)
        memcpy(&payload_size, item + layout->payload_size_offset, sizeof payload_size);
    return (size_t)layout->item_size + payload_size;
}

/* Most items take 32 bytes, and a copy of a known size needs no call. */
static inline void copy_item(void *to, const void *from, size_t size)
{
    if (size == 32)
        memcpy(to, from, 32);
    else
        memcpy(to, from, size);
}

/* GLib 2.82 deprecates this name for g_sort_array(), which earlier versions lack. */
static void stable_sort(void *items, size_t count, size_t size, GCompareDataFunc compare,
                        void *context)
{
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_qsort_with_data(items, (int)count, size, compare, context);
    G_GNUC_END_IGNORE_DEPRECATIONS
}

static void sort_index_by(struct batch *batch, unsigned key_offset)
{
    struct index_entry *const index = batch->index;

    for (struct index_entry *entry = index; entry < index + batch->count; entry++)
        entry->key = radix_key(entry->item + key_offset);
    batch->index = radix_sort(index, batch->spare_index, batch->count, sizeof *index);
    if (batch->index != index)
        batch->spare_index = index;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct index_entry *a = left, *b = right;
    const struct disk_sort *sorter = context;

    return sorter->compare(a->item, b->item);
}

static void break_ties(struct disk_sort *sorter)
{
    struct index_entry *const end = sorter->batch.index + sorter->batch.count;

    for (struct index_entry *first = sorter->batch.index, *next; first < end; first = next) {
        for (next = first + 1; next < end && next->key == first->key;)
            next++;
        if (next - first > 1)
            stable_sort(first, (size_t)(next - first), sizeof *first, compare_entries, sorter);
    }
}

/* Each step is stable, so it goes from the least significant key to the most. */
static void sort_index(struct disk_sort *sorter)
{
    const struct disk_sort_layout layout = sorter->layout;
    struct batch *batch = &sorter->batch;
    struct index_entry *entry = batch->index;
    unsigned key = layout.key_count - 1;

    for (size_t at = 0, used = batch->used; at < used; at += size_of(&layout, batch->bytes + at))
        entry++->item = batch->bytes + at;
    sort_index_by(batch, layout.key_offsets[key]);
    break_ties(sorter);
    while (key-- > 0)
        sort_index_by(batch, layout.key_offsets[key]);
}

static void sort_batch(struct disk_sort *sorter)
{
    struct batch *batch = &sorter->batch;

    /* `compare` is passed a third argument and ignores it, as in g_array_sort(). */
    if (batch->index)
        sort_index(sorter);
    else
        stable_sort(batch->bytes, batch->count, sorter->layout.item_size,
                    (GCompareDataFunc)(void (*)(void))sorter->compare, NULL);
}

static void fail(struct disk_sort *sorter, int cause)
{
    g_set_error(&sorter->error, G_FILE_ERROR, (int)g_file_error_from_errno(cause),
                "cannot use a scratch file in %s: %s (TMPDIR chooses the folder)", scratch_folder(),
                g_strerror(cause));
}

static void write_bytes(struct disk_sort *sorter, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size && !sorter->error;) {
        ssize_t count = write(sorter->fd, bytes + done, size - done);

        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            fail(sorter, errno);
    }
}

static void write_in_index_order(struct disk_sort *sorter)
{
    const struct disk_sort_layout layout = sorter->layout;
    const struct index_entry *const end = sorter->batch.index + sorter->batch.count;
    g_autofree char *buffer = g_malloc(WRITE_BUFFER_BYTES);
    size_t used = 0;

    for (const struct index_entry *entry = sorter->batch.index; entry < end; entry++) {
        const size_t size = size_of(&layout, entry->item);

        if (used + size > WRITE_BUFFER_BYTES) {
            write_bytes(sorter, buffer, used);
            used = 0;
            if (size > WRITE_BUFFER_BYTES) {
                write_bytes(sorter, entry->item, size);
                continue;
            }
        }
        copy_item(buffer + used, entry->item, size);
        used += size;
    }
    write_bytes(sorter, buffer, used);
}

/* Moves the batch to the file as a run. After a failure it only empties the batch. */
static void write_run(struct disk_sort *sorter)
{
    struct batch *batch = &sorter->batch;

    if (sorter->fd < 0 && !sorter->error)
        sorter->fd = scratch_file_open(&sorter->error);
    if (!sorter->error) {
        const struct run run = {sorter->file_size, sorter->file_size + batch->used};

        sort_batch(sorter);
        if (batch->index)
            write_in_index_order(sorter);
        else
            write_bytes(sorter, batch->bytes, batch->used);
        g_array_append_val(sorter->runs, run);
        sorter->file_size = run.end;
    }
    batch->used = batch->count = 0;
}

G_GNUC_NO_INLINE static void make_room(struct disk_sort *sorter, size_t size)
{
    struct batch *batch = &sorter->batch;

    if (batch->count == batch->max_count ||
        (batch->count > 0 && batch->used + size > batch->max_bytes))
        write_run(sorter);
    if (batch->used + size > batch->capacity) {
        batch->capacity = MAX(batch->used + size, MIN(2 * batch->capacity, batch->max_bytes));
        batch->bytes = g_realloc(batch->bytes, batch->capacity);
    }
}

void *disk_sort_add(struct disk_sort *sorter, const void *item)
{
    struct batch *batch = &sorter->batch;
    const size_t item_size = sorter->layout.item_size, size = size_of(&sorter->layout, item);

    if (batch->used + size > batch->capacity || batch->count == batch->max_count)
        make_room(sorter, size);

    char *const place = batch->bytes + batch->used;
    batch->used += size;
    batch->count++;
    sorter->added++;
    copy_item(place, item, item_size);
    return place + item_size;
}

/* Reads until the run's head has `wanted` bytes. Returns false at its end or on failure. */
G_GNUC_NO_INLINE static bool refill(struct disk_sort *sorter, struct run *run, size_t wanted)
{
    size_t ready = (size_t)(run->filled - run->head);

    memmove(run->window, run->head, ready);
    if (wanted > run->capacity)
        run->window = g_realloc(run->window, run->capacity = wanted);
    while (ready < wanted && run->offset < run->end && !sorter->error) {
        const size_t size = MIN(run->capacity - ready, run->end - run->offset);
        const ssize_t count = pread(sorter->fd, run->window + ready, size, (off_t)run->offset);

        if (count > 0) {
            ready += (size_t)count;
            run->offset += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            fail(sorter, count == 0 ? EIO : errno);
        }
    }
    run->head = run->window;
    run->filled = run->window + ready;
    return ready >= wanted;
}

static inline bool has_bytes(struct disk_sort *sorter, struct run *run, size_t wanted)
{
    return (size_t)(run->filled - run->head) >= wanted || refill(sorter, run, wanted);
}

/* Makes sure that a whole item is at the run's head. Returns false if there is none. */
static inline bool load_head(struct disk_sort *sorter, struct run *run)
{
    return has_bytes(sorter, run, sorter->layout.item_size) &&
           has_bytes(sorter, run, size_of(&sorter->layout, run->head));
}

/* The earlier run wins a tie, which keeps the sort stable. */
static inline bool comes_first(const struct disk_sort *sorter, const struct run *a,
                               const struct run *b)
{
    const int order = sorter->compare(a->head, b->head);

    return order < 0 || (order == 0 && a < b);
}

static void sift_down(struct disk_sort *sorter, size_t at)
{
    struct run **heap = sorter->heap, *run = heap[at];

    for (size_t child; (child = 2 * at + 1) < sorter->heap_size; at = child) {
        if (child + 1 < sorter->heap_size && comes_first(sorter, heap[child + 1], heap[child]))
            child++;
        if (comes_first(sorter, run, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

/* The top of the heap becomes the least run. `previous` joins the heap, unless it is NULL. */
static void take_least(struct disk_sort *sorter, struct run *previous)
{
    sorter->least = sorter->heap_size > 0 ? sorter->heap[0] : NULL;
    if (sorter->least) {
        sorter->heap[0] = previous ? previous : sorter->heap[--sorter->heap_size];
        sift_down(sorter, 0);
    }
}

static void start_merge(struct disk_sort *sorter)
{
    const size_t share = sorter->memory / sorter->runs->len;

    free_batch(&sorter->batch);
    sorter->heap = g_new(struct run *, sorter->runs->len);
    for (unsigned i = 0; i < sorter->runs->len; i++) {
        struct run *run = &g_array_index(sorter->runs, struct run, i);

        run->capacity = CLAMP(share, MIN_WINDOW_BYTES, MAX_WINDOW_BYTES);
        run->head = run->filled = run->window = g_malloc(run->capacity);
        if (load_head(sorter, run))
            sorter->heap[sorter->heap_size++] = run;
    }
    for (size_t at = sorter->heap_size / 2; at-- > 0;)
        sift_down(sorter, at);
    take_least(sorter, NULL);
}

/* A large keyed batch is written even if it is the only one, so that its payloads do not stay in
 * memory beside whatever the caller makes of them. */
G_GNUC_NO_INLINE static void finish_adding(struct disk_sort *sorter)
{
    sorter->adding = false;
    if (sorter->fd < 0 && !sorter->error &&
        (!sorter->batch.index || sorter->batch.used <= MAX_KEYED_BYTES_IN_MEMORY)) {
        if (sorter->batch.count > 0)
            sort_batch(sorter);
        return;
    }
    write_run(sorter);
    if (!sorter->error)
        start_merge(sorter);
}

static void drop_least_item(struct disk_sort *sorter)
{
    struct run *run = sorter->least;

    run->head += size_of(&sorter->layout, run->head);
    if (!load_head(sorter, run))
        take_least(sorter, NULL);
    else if (sorter->heap_size > 0 && !comes_first(sorter, run, sorter->heap[0]))
        take_least(sorter, run);
}

void *disk_sort_next(struct disk_sort *sorter, GError **error)
{
    if (sorter->least)
        drop_least_item(sorter);
    else if (sorter->adding)
        finish_adding(sorter);

    if (sorter->error) {
        g_propagate_error(error, g_error_copy(sorter->error));
        return NULL;
    }
    if (sorter->taken == sorter->added)
        return NULL;

    const uint64_t number = sorter->taken++;
    if (sorter->least)
        return sorter->least->head;
    if (sorter->batch.index)
        return (void *)sorter->batch.index[number].item;
    return sorter->batch.bytes + number * sorter->layout.item_size;
}

double disk_sort_progress(const struct disk_sort *sorter)
{
    return sorter->added ? (double)sorter->taken / (double)sorter->added : 1;
}
