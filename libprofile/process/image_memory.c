#include "libprofile/process/image_memory.h"

#include "libprofile/sys/memory.h"

struct image_block {
    size_t size;
    long tid; /* of the thread that made it */
    char bytes[];
};

/* A child of vfork shares this with its parent. */
static _Thread_local struct image_block *latest;

void *image_memory_new(size_t size)
{
    struct image_block *block = private_memory(sizeof *block + size);

    if (!block)
        return NULL;
    *block = (struct image_block){sizeof *block + size, KERNEL(gettid)};
    latest = block;
    return block->bytes;
}

static void free_block(struct image_block *block)
{
    if (latest == block)
        latest = NULL;
    KERNEL(munmap, block, block->size);
}

void image_memory_free(void **memory)
{
    if (*memory)
        free_block((struct image_block *)*memory - 1);
}

/* The child's own id is no use here, since it may be in another pid namespace. */
void image_memory_collect(void)
{
    if (latest && latest->tid != KERNEL(gettid))
        free_block(latest);
}
