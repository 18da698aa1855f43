#include "libprofile/process/writer_memory.h"

#include <string.h>

#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/memory.h"

/* A fork wipes the recorders, so where they lie is also written down here, by lane id. */
struct entry {
    struct recorder *recorder;
    struct lane *lane;
    size_t lane_size;
};

enum { PAGE_ENTRIES = 128, LEDGER_PAGES = MAX_LANES / PAGE_ENTRIES };

static struct entry *_Atomic ledger[LEDGER_PAGES];

static struct entry *entry_for(uint32_t lane_id)
{
    struct entry *_Atomic *place = &ledger[lane_id / PAGE_ENTRIES];
    struct entry *page = atomic_load(place);

    if (!page) {
        struct entry *fresh = private_memory(PAGE_ENTRIES * sizeof *fresh);
        if (fresh && !atomic_compare_exchange_strong(place, &page, fresh))
            KERNEL(munmap, fresh, PAGE_ENTRIES * sizeof *fresh);
        page = atomic_load(place);
    }
    return page ? &page[lane_id % PAGE_ENTRIES] : NULL;
}

static void release(struct entry entry)
{
    if (entry.lane)
        shared_memory_unmap(entry.lane, entry.lane_size);
    if (entry.recorder)
        KERNEL(munmap, entry.recorder, sizeof *entry.recorder);
}

static bool is_sane(const struct lane_grant *grant)
{
    return grant->id < MAX_LANES && grant->half_slots > HALF_MARGIN_SLOTS &&
           grant->half_slots <= MAX_BUFFER_BYTES / 2 / sizeof(struct slot);
}

/* At the addresses of `former`, if that is not empty. */
static struct recorder *create(const struct lane_grant *grant, struct entry former)
{
    struct entry *place = is_sane(grant) ? entry_for(grant->id) : NULL;
    struct entry entry = {.lane_size = lane_size(grant->half_slots)};

    if (place)
        entry.lane = shared_memory_map(grant->offset, entry.lane_size);
    if (entry.lane && former.lane && former.lane_size == entry.lane_size)
        entry.lane = shared_memory_move(entry.lane, entry.lane_size, former.lane);
    if (entry.lane)
        entry.recorder = former.recorder ? memset(former.recorder, 0, sizeof *former.recorder)
                                         : private_memory_wiped_on_fork(sizeof *entry.recorder);
    if (!entry.recorder) {
        release(entry);
        process_note("threads were not traced: no memory could be mapped for their buffers", 1);
        return NULL;
    }
    entry.recorder->lane = entry.lane;
    entry.recorder->lane_id = grant->id;
    entry.recorder->link_number = link_number();
    entry.recorder->half.slots = grant->half_slots;
    *place = entry;
    return entry.recorder;
}

struct recorder *recorder_memory_new(const struct lane_grant *grant)
{
    return create(grant, (struct entry){0});
}

void recorder_memory_free(struct recorder *recorder)
{
    struct entry *place = entry_for(recorder->lane_id);
    const struct entry entry = {recorder, recorder->lane, lane_size(recorder->half.slots)};

    /* The manager may have given the id to another thread by now. */
    if (place->recorder == recorder)
        *place = (struct entry){0};
    release(entry);
}

struct recorder *recorder_memory_first(const struct lane_grant *grant, struct recorder *own)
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
