#include "libprofile/process/writer_memory.h"

#include <string.h>

#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/memory.h"

/* A fork wipes the recorders, so where they lie is also written down here, by buffer id. */
struct entry {
    struct recorder *recorder;
    struct thread_buffer *buffer;
    size_t thread_buffer_size;
};

enum { PAGE_ENTRIES = 128, LEDGER_PAGES = MAX_BUFFERS / PAGE_ENTRIES };

static struct entry *_Atomic ledger[LEDGER_PAGES];

static struct entry *entry_for(uint32_t buffer_id)
{
    struct entry *_Atomic *place = &ledger[buffer_id / PAGE_ENTRIES];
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
    if (entry.recorder)
        KERNEL(munmap, entry.recorder, sizeof *entry.recorder);
}

static bool is_sane(const struct buffer_grant *grant)
{
    return grant->id < MAX_BUFFERS && grant->subbuffer_slots > SUBBUFFER_MARGIN_SLOTS &&
           grant->subbuffer_slots <= MAX_BUFFER_BYTES / 2 / sizeof(struct slot);
}

/* At the addresses of `former`, if that is not empty. */
static struct recorder *create(const struct buffer_grant *grant, struct entry former)
{
    struct entry *place = is_sane(grant) ? entry_for(grant->id) : NULL;
    struct entry entry = {.thread_buffer_size = thread_buffer_size(grant->subbuffer_slots)};

    if (place)
        entry.buffer = shared_memory_map(grant->offset, entry.thread_buffer_size);
    if (entry.buffer && former.buffer && former.thread_buffer_size == entry.thread_buffer_size)
        entry.buffer = shared_memory_move(entry.buffer, entry.thread_buffer_size, former.buffer);
    if (entry.buffer)
        entry.recorder = former.recorder ? memset(former.recorder, 0, sizeof *former.recorder)
                                         : private_memory_wiped_on_fork(sizeof *entry.recorder);
    if (!entry.recorder) {
        release(entry);
        process_note("threads were not traced: no memory could be mapped for their buffers", 1);
        return NULL;
    }
    entry.recorder->buffer = entry.buffer;
    entry.recorder->buffer_id = grant->id;
    entry.recorder->link_number = link_number();
    entry.recorder->subbuffer.slots = grant->subbuffer_slots;
    *place = entry;
    return entry.recorder;
}

struct recorder *recorder_memory_new(const struct buffer_grant *grant)
{
    return create(grant, (struct entry){0});
}

void recorder_memory_free(struct recorder *recorder)
{
    struct entry *place = entry_for(recorder->buffer_id);
    const struct entry entry = {recorder, recorder->buffer,
                                thread_buffer_size(recorder->subbuffer.slots)};

    /* The manager may have given the id to another thread by now. */
    if (place->recorder == recorder)
        *place = (struct entry){0};
    release(entry);
}

struct recorder *recorder_memory_first(const struct buffer_grant *grant, struct recorder *own)
{
    struct entry former = {0};

    for (size_t i = 0; i < LEDGER_PAGES; i++) {
        struct entry *page = atomic_load(&ledger[i]);
        if (!page)
            continue;
        for (const struct entry *entry = page; entry < page + PAGE_ENTRIES; entry++) {
            if (entry->recorder == own)
                former = *entry;
            else
                release(*entry);
        }
        atomic_store(&ledger[i], NULL);
        KERNEL(munmap, page, PAGE_ENTRIES * sizeof *page);
    }
    return create(grant, former);
}
