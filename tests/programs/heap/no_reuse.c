/* An allocator that never gives an address out twice. Each thread takes from its own chunk. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_BYTES = 1 << 28, CHUNK_BYTES = 1 << 16, ALIGNMENT = 16 };

static _Alignas(ALIGNMENT) char pool[POOL_BYTES];
static atomic_size_t used;
static __attribute__((tls_model("initial-exec"))) _Thread_local char *next, *end;

void *malloc(size_t size)
{
    size = (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    if ((size_t)(end - next) < size) {
        const size_t chunk = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        next = pool + atomic_fetch_add(&used, chunk);
        end = next + chunk;
    }
    next += size;
    return next - size;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

/* The old size is not known, but whatever follows the block is in the pool too. */
void *realloc(void *block, size_t size)
{
    return block ? memmove(malloc(size), block, size) : malloc(size);
}
