/* The session's shared memory: one sparse, unnamed file, handed out in blocks. Only the pages that
 * are touched take memory, and nothing is left behind however the session ends. For the main
 * thread. */
#ifndef MANAGER_SHM_ARENA_H
#define MANAGER_SHM_ARENA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/layout.h"

struct arena {
    char *start;
    uint64_t size;
    int fd;     /* or -1 */
    int shm_id; /* or -1 */
    uint64_t used;
    GHashTable *free_blocks; /* size to GQueue of blocks */
};

struct arena *arena_new(GError **error);
void arena_free(struct arena *arena);

static inline struct control *arena_control(const struct arena *arena)
{
    return (struct control *)arena->start;
}

/* Returns a zeroed block, or NULL if the arena is full. `size` must come from block_size. */
void *arena_allocate(struct arena *arena, size_t size);

/* Call it only once no live process can write to the block. */
void arena_release(struct arena *arena, void *block, size_t size);

static inline uint64_t arena_offset(const struct arena *arena, const void *block)
{
    return (uint64_t)((const char *)block - arena->start);
}

#endif
