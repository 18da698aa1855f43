/* The latest name that a buffer's thread was given. It is in the buffer's header, so a rename needs
 * no request, and outlives both the wrapping of a ring and the death of the process. Any thread of
 * the process may write it. Each rename takes the next of a few entries, so that neither another
 * rename nor a kill leaves the published one half written. */
#ifndef PROTOCOL_RENAMES_H
#define PROTOCOL_RENAMES_H

#include <string.h>

#include "protocol/events.h"

enum { RENAME_ENTRIES = 8 };

struct rename {
    uint32_t tid; /* a late rename must not reach the buffer's next thread */
    char name[THREAD_NAME_BYTES];
};

struct renames {
    _Atomic uint32_t count;
    _Atomic uint32_t latest; /* an index plus 1; 0 if the thread has not been renamed */
    struct rename entries[RENAME_ENTRIES];
};

/* Call it after the kernel has the name. A thread that takes the buffer calls renames_clear before
 * it reads its name, so it either reads this one or leaves it published. */
static inline void renames_publish(struct renames *renames, const struct rename *rename)
{
    const uint32_t index = atomic_fetch_add(&renames->count, 1) % RENAME_ENTRIES;

    renames->entries[index] = *rename;
    /* Releases the entry to renames_read. */
    atomic_store(&renames->latest, index + 1);
}

static inline void renames_clear(struct renames *renames)
{
    atomic_store(&renames->latest, 0);
}

/* Returns false if thread `tid` has not been renamed. `name` may be left unterminated. */
static inline bool renames_read(const struct renames *renames, uint32_t tid,
                                char name[THREAD_NAME_BYTES])
{
    const uint32_t index = atomic_load(&renames->latest) - 1;

    if (index >= RENAME_ENTRIES || renames->entries[index].tid != tid)
        return false;
    memcpy(name, renames->entries[index].name, THREAD_NAME_BYTES);
    return true;
}

#endif
