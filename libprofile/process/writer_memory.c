#include "libprofile/process/writer_memory.h"

#include <string.h>

#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/memory.h"

/* A fork zeroes the writers, so their addresses are also kept here, by buffer id. */
struct entry {
    struct buffer_writer *writer;
    struct thread_buffer *buffer;
    size_t thread_buffer_size;
};

enum { PAGE_ENTRIES = 128, DIRECTORY_PAGES = MAX_BUFFERS / PAGE_ENTRIES };

static struct entry *_Atomic directory[DIRECTORY_PAGES];

/* The exchange publishes a new page to the loads here and in writer_memory_first. */
static struct entry *entry_for(uint32_t buffer_id)
{
    struct entry *_Atomic *place = &directory[buffer_id / PAGE_ENTRIES];
    struct entry *page = atomic_load(place);

    if (!page) {
        struct entry *fresh = private_memory(PAGE_ENTRIES * sizeof *fresh);
        if (fresh && !atomic_compare_exchange_strong(place, &page, fresh))
            KERNEL(munmap, fresh, PAGE_ENTRIES * sizeof *fresh);
        page = atomic_load(place);
    }
    return page ? &page[buffer_id % PAGE_ENTRIES] : NULL;
}

static void release(struct entry entry)
{
    if (entry.buffer)
        shared_memory_unmap(entry.buffer, entry.thread_buffer_size);
    if (entry.writer)
        KERNEL(munmap, entry.writer, sizeof *entry.writer);
}

static bool is_sane(const struct buffer_grant *grant)
{
    return grant->id < MAX_BUFFERS && grant->subbuffer_slots > SUBBUFFER_MARGIN_SLOTS &&
           grant->subbuffer_slots <= MAX_BUFFER_BYTES / 2 / sizeof(struct slot);
}

/* Reuses the addresses of `former`, unless that is empty. */
static struct buffer_writer *create(const struct buffer_grant *grant, struct entry former)
{
    struct entry *place = is_sane(grant) ? entry_for(grant->id) : NULL;
    struct entry entry = {.thread_buffer_size = thread_buffer_size(grant->subbuffer_slots)};

    if (place)
        entry.buffer = shared_memory_map(grant->offset, entry.thread_buffer_size);
    if (entry.buffer && former.buffer && former.thread_buffer_size == entry.thread_buffer_size)
        entry.buffer = shared_memory_move(entry.buffer, entry.thread_buffer_size, former.buffer);
    if (entry.buffer)
        entry.writer = former.writer
                           ? memset(former.writer, 0, offsetof(struct buffer_writer, scratch))
                           : private_memory_wiped_on_fork(sizeof *entry.writer);
    if (!entry.writer) {
        release(entry);
        process_add_diagnostic(
            "threads were not traced: no memory could be mapped for their buffers", 1);
        return NULL;
    }
    entry.writer->buffer = entry.buffer;
    entry.writer->buffer_id = grant->id;
    entry.writer->link_number = link_number();
    entry.writer->subbuffer.slots = grant->subbuffer_slots;
    *place = entry;
    return entry.writer;
}

struct buffer_writer *writer_memory_new(const struct buffer_grant *grant)
{
    return create(grant, (struct entry){0});
}

void writer_memory_free(struct buffer_writer *writer)
{
    struct entry *place = entry_for(writer->buffer_id);
    const struct entry entry = {writer, writer->buffer,
                                thread_buffer_size(writer->subbuffer.slots)};

    /* The manager may have given the id to another thread by now. */
    if (place->writer == writer)
        *place = (struct entry){0};
    release(entry);
}

struct buffer_writer *writer_memory_first(const struct buffer_grant *grant,
                                          struct buffer_writer *own)
{
    struct entry former = {0};

    for (size_t i = 0; i < DIRECTORY_PAGES; i++) {
        struct entry *page = atomic_load(&directory[i]);
        if (!page)
            continue;
        for (const struct entry *entry = page; entry < page + PAGE_ENTRIES; entry++) {
            if (entry->writer == own)
                former = *entry;
            else
                release(*entry);
        }
        atomic_store(&directory[i], NULL);
        KERNEL(munmap, page, PAGE_ENTRIES * sizeof *page);
    }
    return create(grant, former);
}
