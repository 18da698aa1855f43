/* Allocates chunks of one size for a large store that fills quickly. Faulting that in by small
 * pages would take longer than filling it, so all but the first few chunks come from huge pages. It
 * serves one thread at a time. */
#ifndef MANAGER_TIMELINE_CHUNK_POOL_H
#define MANAGER_TIMELINE_CHUNK_POOL_H

#include <glib.h>

/* To make an empty pool, set `chunk_bytes` and zero the rest. */
struct chunk_pool {
    size_t chunk_bytes;
    GSList *slabs;
    size_t fresh_bytes; /* at the end of the first slab */
    struct spare_chunk *spares;
};

void *chunk_pool_take(struct chunk_pool *pool);
void chunk_pool_give(struct chunk_pool *pool, void *chunk);

/* Frees every chunk. */
void chunk_pool_clear(struct chunk_pool *pool);

#endif
