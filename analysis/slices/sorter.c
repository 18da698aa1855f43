#include "analysis/slices/sorter.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fxt/file/scratch.h"

/* A sorted stretch of the file, and a window on it. */
struct run {
    uint64_t offset, end;
    char *window;
    size_t at, filled;
};

struct disk_sort {
    unsigned item_size;
    GCompareFunc compare;
    size_t memory;
    GArray *items;
    uint64_t added, taken;
    GError *error;

    FILE *file;
    GArray *runs;
    size_t window_size;
    GPtrArray *heap; /* the runs that have items left, the least on top; NULL until reading */
};

struct disk_sort *disk_sort_new(unsigned item_size, GCompareFunc compare, size_t memory)
{
    struct disk_sort *sorter = g_new(struct disk_sort, 1);
    *sorter = (struct disk_sort){
        .item_size = item_size,
        .compare = compare,
        .memory = memory,
        .items = g_array_new(FALSE, FALSE, item_size),
        .runs = g_array_new(FALSE, FALSE, sizeof(struct run)),
    };
    return sorter;
}

void disk_sort_free(struct disk_sort *sorter)
{
    for (unsigned i = 0; i < sorter->runs->len; i++)
        g_free(g_array_index(sorter->runs, struct run, i).window);
    if (sorter->file)
        fclose(sorter->file);
    if (sorter->heap)
        g_ptr_array_unref(sorter->heap);
    g_array_unref(sorter->runs);
    g_array_unref(sorter->items);
    g_clear_error(&sorter->error);
    g_free(sorter);
}

static void fail(struct disk_sort *sorter, int number)
{
    if (!sorter->error)
        g_set_error(&sorter->error, G_FILE_ERROR, (int)g_file_error_from_errno(number),
                    "cannot sort the events in %s: %s; set TMPDIR to a folder with room",
                    scratch_folder(), g_strerror(number));
}

static FILE *open_nameless_file(void)
{
    int fd = scratch_file_open(NULL);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

static void spill(struct disk_sort *sorter)
{
    GArray *items = sorter->items;
    g_array_sort(items, sorter->compare);
    if (!sorter->file)
        sorter->file = open_nameless_file();
    if (!sorter->file ||
        fwrite(items->data, sorter->item_size, items->len, sorter->file) < items->len ||
        fflush(sorter->file) != 0)
        fail(sorter, errno);
    struct run run = {.offset = (sorter->added - items->len) * sorter->item_size,
                      .end = sorter->added * sorter->item_size};
    g_array_append_val(sorter->runs, run);
    g_array_set_size(items, 0);
}

void disk_sort_add(struct disk_sort *sorter, const void *item)
{
    if (sorter->error)
        return;
    if ((size_t)sorter->items->len * sorter->item_size >= sorter->memory)
        spill(sorter);
    g_array_append_vals(sorter->items, item, 1);
    sorter->added++;
}

/* False when the run is used up. */
static bool refill(struct disk_sort *sorter, struct run *run)
{
    run->at = 0;
    run->filled = MIN(sorter->window_size, run->end - run->offset);
    if (run->filled == 0)
        return false;
    ssize_t size = pread(fileno(sorter->file), run->window, run->filled, (off_t)run->offset);
    if (size != (ssize_t)run->filled)
        fail(sorter, size < 0 ? errno : EIO);
    run->offset += run->filled;
    return !sorter->error;
}

static bool comes_first(const struct disk_sort *sorter, const struct run *a, const struct run *b)
{
    int order = sorter->compare(a->window + a->at, b->window + b->at);
    return order < 0 || (order == 0 && a < b);
}

static void sift_down(struct disk_sort *sorter, unsigned parent)
{
    gpointer *heap = sorter->heap->pdata;
    for (unsigned child; (child = 2 * parent + 1) < sorter->heap->len; parent = child) {
        if (child + 1 < sorter->heap->len && comes_first(sorter, heap[child + 1], heap[child]))
            child++;
        if (comes_first(sorter, heap[parent], heap[child]))
            return;
        gpointer lifted = heap[child];
        heap[child] = heap[parent];
        heap[parent] = lifted;
    }
}

static void start_merging(struct disk_sort *sorter)
{
    spill(sorter);
    size_t size;
    g_free(g_array_steal(sorter->items, &size));
    sorter->window_size =
        MAX(sorter->memory / sorter->runs->len / sorter->item_size, 1) * sorter->item_size;
    for (unsigned i = 0; i < sorter->runs->len && !sorter->error; i++) {
        struct run *run = &g_array_index(sorter->runs, struct run, i);
        run->window = g_malloc(sorter->window_size);
        if (refill(sorter, run))
            g_ptr_array_add(sorter->heap, run);
    }
    for (unsigned i = sorter->heap->len / 2; i-- > 0;)
        sift_down(sorter, i);
}

static void drop_least(struct disk_sort *sorter)
{
    struct run *run = sorter->heap->pdata[0];
    run->at += sorter->item_size;
    if (run->at == run->filled && !refill(sorter, run))
        g_ptr_array_remove_index_fast(sorter->heap, 0);
    sift_down(sorter, 0);
}

const void *disk_sort_next(struct disk_sort *sorter, GError **error)
{
    if (!sorter->heap) {
        sorter->heap = g_ptr_array_new();
        if (sorter->file)
            start_merging(sorter);
        else
            g_array_sort(sorter->items, sorter->compare);
    } else if (sorter->heap->len > 0) {
        drop_least(sorter);
    }

    if (sorter->error) {
        g_propagate_error(error, g_error_copy(sorter->error));
        return NULL;
    }
    if (sorter->taken == sorter->added)
        return NULL;
    uint64_t index = sorter->taken++;
    if (!sorter->file)
        return sorter->items->data + index * sorter->item_size;
    const struct run *run = sorter->heap->pdata[0];
    return run->window + run->at;
}

double disk_sort_progress(const struct disk_sort *sorter)
{
    return sorter->added ? (double)sorter->taken / (double)sorter->added : 1;
}
