/* Full pages are handed to a thread that compresses and stores them, and come back empty. Until
 * dat_pages_finish, only that thread touches the scratch file and the extents. */
#include "formats/dat/pages.h"

#include <errno.h>

#include "formats/dat/compression.h"

enum {
    TYPE_BITS = 5,
    DELTA_BITS = 27,
    TYPE_LONG_EVENT = 0, /* its length is in the next word */
    TYPE_MAX_WORDS = 28,
    TYPE_TIME_EXTEND = 30,
    MAX_HEADER_BYTES = 16, /* a time extension and a long event's two words */
    SPARE_PAGES = 32,
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* the order of the header's bit fields */

struct extent {
    uint64_t offset, size;
};

struct cpu {
    struct page *page;
    size_t used;
    uint64_t last_time;
    GArray *extents;
    uint64_t size;
    uint32_t count;
};

struct page {
    struct cpu *cpu; /* NULL tells the thread to end */
    char bytes[DAT_PAGE_BYTES];
};

struct dat_pages {
    GPtrArray *cpus; /* NULL where a CPU has no events */
    struct spool *file;
    struct dat_compressor *compressor;
    GAsyncQueue *full, *empty;
    GThread *writer;
};

static void write_page(struct dat_pages *pages, const char *bytes)
{
    if (!pages->compressor) {
        spool_write(pages->file, bytes, DAT_PAGE_BYTES);
        return;
    }
    const GString *block = dat_compress(pages->compressor, bytes, DAT_PAGE_BYTES);
    if (block)
        spool_write(pages->file, block->str, block->len);
    else
        pages->file->failure = ENOMEM;
}

static void store_page(struct dat_pages *pages, const struct page *page)
{
    struct extent extent = {.offset = spool_size(pages->file)};
    GArray *extents = page->cpu->extents;

    write_page(pages, page->bytes);
    extent.size = spool_size(pages->file) - extent.offset;
    page->cpu->size += extent.size;
    page->cpu->count++;

    struct extent *last =
        extents->len ? &g_array_index(extents, struct extent, extents->len - 1) : NULL;
    if (last && last->offset + last->size == extent.offset)
        last->size += extent.size;
    else
        g_array_append_val(extents, extent);
}

static void *store_pages(void *context)
{
    struct dat_pages *pages = context;

    for (bool more = true; more;) {
        struct page *page = g_async_queue_pop(pages->full);

        more = page->cpu != NULL;
        if (more)
            store_page(pages, page);
        g_async_queue_push(pages->empty, page);
    }
    return NULL;
}

static void free_cpu(void *pointer)
{
    struct cpu *cpu = pointer;

    if (cpu) {
        g_array_unref(cpu->extents);
        g_free(cpu->page);
    }
    g_free(cpu);
}

struct dat_pages *dat_pages_new(bool compress, GError **error)
{
    struct spool *file = spool_new_scratch(error);

    if (!file)
        return NULL;
    struct dat_pages *pages = g_new(struct dat_pages, 1);
    *pages = (struct dat_pages){.cpus = g_ptr_array_new_with_free_func(free_cpu),
                                .file = file,
                                .compressor = compress ? dat_compressor_new() : NULL,
                                .full = g_async_queue_new(),
                                .empty = g_async_queue_new_full(g_free)};
    for (int i = 0; i < SPARE_PAGES; i++)
        g_async_queue_push(pages->empty, g_new(struct page, 1));
    pages->writer = g_thread_try_new("pages", store_pages, pages, error);
    if (!pages->writer)
        g_clear_pointer(&pages, dat_pages_free);
    return pages;
}

static void stop_writer(struct dat_pages *pages)
{
    struct page *last = g_async_queue_pop(pages->empty);

    last->cpu = NULL;
    g_async_queue_push(pages->full, last);
    g_thread_join(g_steal_pointer(&pages->writer));
}

void dat_pages_free(struct dat_pages *pages)
{
    if (pages->writer)
        stop_writer(pages);
    g_async_queue_unref(pages->full);
    g_async_queue_unref(pages->empty);
    g_ptr_array_unref(pages->cpus);
    g_clear_pointer(&pages->compressor, dat_compressor_free);
    spool_free(pages->file);
    g_free(pages);
}

static struct cpu *existing_cpu(const struct dat_pages *pages, unsigned number)
{
    return number < pages->cpus->len ? pages->cpus->pdata[number] : NULL;
}

static struct cpu *add_cpu(struct dat_pages *pages, unsigned number)
{
    struct cpu *cpu = g_new0(struct cpu, 1);

    cpu->page = g_new(struct page, 1);
    cpu->extents = g_array_new(false, false, sizeof(struct extent));
    if (number >= pages->cpus->len)
        g_ptr_array_set_size(pages->cpus, (int)number + 1);
    return pages->cpus->pdata[number] = cpu;
}

static void submit_page(struct dat_pages *pages, struct cpu *cpu)
{
    put_u64(cpu->page->bytes + sizeof(uint64_t), cpu->used - DAT_PAGE_HEADER_BYTES);
    memset(cpu->page->bytes + cpu->used, 0, DAT_PAGE_BYTES - cpu->used);
    cpu->page->cpu = cpu;
    g_async_queue_push(pages->full, cpu->page);
    cpu->page = g_async_queue_pop(pages->empty);
    cpu->used = 0;
}

char *dat_pages_add(struct dat_pages *pages, unsigned number, uint64_t time, size_t size)
{
    struct cpu *cpu = existing_cpu(pages, number);

    if (!cpu)
        cpu = add_cpu(pages, number);
    bool beyond_extension = (time - cpu->last_time) >> (DELTA_BITS + 32) != 0;
    if (cpu->used > 0 && (cpu->used + MAX_HEADER_BYTES + size > DAT_PAGE_BYTES || beyond_extension))
        submit_page(pages, cpu);
    if (cpu->used == 0) {
        put_u64(cpu->page->bytes, cpu->last_time = time);
        cpu->used = DAT_PAGE_HEADER_BYTES;
    }

    char *at = cpu->page->bytes + cpu->used;
    uint64_t delta = time - cpu->last_time;
    if (delta >> DELTA_BITS) {
        at = put_u32(at, TYPE_TIME_EXTEND | (uint32_t)delta << TYPE_BITS);
        at = put_u32(at, (uint32_t)(delta >> DELTA_BITS));
        delta = 0;
    }
    if (size / 4 <= TYPE_MAX_WORDS) {
        at = put_u32(at, (uint32_t)(size / 4 | delta << TYPE_BITS));
    } else {
        at = put_u32(at, TYPE_LONG_EVENT | (uint32_t)delta << TYPE_BITS);
        at = put_u32(at, (uint32_t)size + 4);
    }
    cpu->last_time = time;
    cpu->used = (size_t)(at - cpu->page->bytes) + size;
    return at;
}

bool dat_pages_finish(struct dat_pages *pages, GError **error)
{
    for (guint i = 0; i < pages->cpus->len; i++)
        if (existing_cpu(pages, i))
            submit_page(pages, existing_cpu(pages, i));
    stop_writer(pages);
    return spool_flush(pages->file, error);
}

unsigned dat_pages_cpu_count(const struct dat_pages *pages)
{
    return MAX(pages->cpus->len, 1);
}

uint64_t dat_pages_size(const struct dat_pages *pages, unsigned cpu)
{
    return existing_cpu(pages, cpu) ? existing_cpu(pages, cpu)->size : 0;
}

uint32_t dat_pages_count(const struct dat_pages *pages, unsigned cpu)
{
    return existing_cpu(pages, cpu) ? existing_cpu(pages, cpu)->count : 0;
}

bool dat_pages_copy(struct dat_pages *pages, unsigned number, struct spool *to, GError **error)
{
    const struct cpu *cpu = existing_cpu(pages, number);

    for (guint i = 0; cpu && i < cpu->extents->len; i++) {
        const struct extent *extent = &g_array_index(cpu->extents, struct extent, i);

        spool_copy(to, pages->file, extent->offset, extent->size);
    }
    return spool_flush(pages->file, error);
}
