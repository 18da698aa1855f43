#include "manager/timeline/chunk_pool.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { SLAB_BYTES = 2 << 20 };

struct spare_chunk {
    struct spare_chunk *next;
};

static void add_slab(struct chunk_pool *pool)
{
    void *slab = aligned_alloc(SLAB_BYTES, SLAB_BYTES);

    if (!slab)
        g_error("out of memory");
    /* A short run should not pay for clearing a huge page. */
    if (pool->slabs)
        madvise(slab, SLAB_BYTES, MADV_HUGEPAGE);
    pool->slabs = g_slist_prepend(pool->slabs, slab);
    pool->fresh_bytes = SLAB_BYTES;
}

void *chunk_pool_take(struct chunk_pool *pool)
{
    struct spare_chunk *spare = pool->spares;

    if (spare) {
        pool->spares = spare->next;
        return spare;
    }
    if (pool->fresh_bytes < pool->chunk_bytes)
        add_slab(pool);
    char *chunk = (char *)pool->slabs->data + SLAB_BYTES - pool->fresh_bytes;
    pool->fresh_bytes -= pool->chunk_bytes;
    return chunk;
}

void chunk_pool_give(struct chunk_pool *pool, void *chunk)
{
    struct spare_chunk *spare = chunk;

    spare->next = pool->spares;
    pool->spares = spare;
}

void chunk_pool_clear(struct chunk_pool *pool)
{
    g_slist_free_full(pool->slabs, free);
    *pool = (struct chunk_pool){pool->chunk_bytes};
}
