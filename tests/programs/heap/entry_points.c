/* Uses the entry points of the allocator that is named by a macro, mixed with malloc and free.
 * `balanced` frees all that it allocates, and `leaky` loses 1,000 bytes in one block. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../expect.h"

static void *volatile kept;

#if defined(JEMALLOC)
#include <jemalloc/jemalloc.h>
#define OWN_FREE "dallocx"

static void (*volatile free_in_data)(void *, int) = dallocx;

/* 6 allocations, of 2,100 bytes. */
static OUT_OF_LINE void balanced(void)
{
    sdallocx(kept = malloc(100), 100, 0);
    free(kept = mallocx(200, MALLOCX_ALIGN(64)));
    kept = rallocx(kept = malloc(300), 490, 0);
    EXPECT(xallocx(kept, 1 << 20, 0, 0) < 1 << 20);
    EXPECT(xallocx(kept, 500, 0, 0) >= 500);
    free_in_data(kept, 0);
    dallocx(kept = calloc(51, 10), 0);
}

static OUT_OF_LINE void leaky(void)
{
    kept = mallocx(1000, 0);
    EXPECT(!rallocx(kept, (size_t)1 << 60, 0));
}

static OUT_OF_LINE void in_bulk(void)
{
    unsigned arena;
    size_t size = sizeof arena;
    char name[40];

    EXPECT(mallctl("arenas.create", &arena, &size, NULL, 0) == 0);
    kept = mallocx(64, MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE);
    snprintf(name, sizeof name, "arena.%u.destroy", arena);
    EXPECT(mallctl(name, NULL, NULL, NULL, 0) == 0);
}
#elif defined(TCMALLOC)
#include <gperftools/tcmalloc.h>
#define OWN_FREE "tc_free"

void *tc_new(size_t size);

static OUT_OF_LINE void balanced(void)
{
    void *aligned;

    tc_free_sized(kept = malloc(100), 100);
    free(kept = tc_calloc(20, 10));
    tc_cfree(kept = tc_realloc(kept = malloc(300), 490));
    EXPECT(tc_posix_memalign(&aligned, 64, 500) == 0);
    tc_free(aligned);
    tc_free(kept = tc_new(510));
}

static OUT_OF_LINE void leaky(void)
{
    kept = tc_memalign(64, 1000);
}

static void in_bulk(void) {}
#else
#include <mimalloc.h>
#define OWN_FREE "mi_free"

static OUT_OF_LINE void balanced(void)
{
    char text[500] = {0};
    mi_heap_t *heap = mi_heap_new();

    mi_free_size(kept = malloc(100), 100);
    free(kept = mi_zalloc_aligned(200, 64));
    mi_free(kept = mi_reallocn(kept = malloc(300), 49, 10));
    free(kept = mi_strdup(memset(text, 'x', sizeof text - 1)));
    kept = mi_heap_calloc_aligned(heap, 51, 10, 4096);
    mi_heap_destroy(heap);
}

static OUT_OF_LINE void leaky(void)
{
    kept = mi_heap_malloc(mi_heap_get_default(), 1000);
}

static OUT_OF_LINE void in_bulk(void)
{
    mi_heap_t *heap = mi_heap_new();
    void *(*allocate)(mi_heap_t *, size_t, size_t, size_t) =
        dlsym(RTLD_DEFAULT, "mi_heap_malloc_aligned_at");

    kept = allocate(heap, 40, 256, 8);
    mi_heap_destroy(heap);
}
#endif

static OUT_OF_LINE void by_name(void)
{
    void (*own_free)(void *, int) = dlsym(RTLD_DEFAULT, OWN_FREE);

    kept = malloc(10);
    if (own_free)
        own_free(kept, 0);
    else
        free(kept);
}

int main(int argc, char **argv)
{
    (void)argv;
    balanced();
    leaky();
    by_name();
    if (argc > 1)
        in_bulk();
    return 0;
}
