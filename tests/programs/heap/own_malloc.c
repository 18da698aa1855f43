/* A program with an allocator of its own, which says how often it was called. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT = 16 };

static _Alignas(UNIT) char arena[1 << 20];
static size_t used, calls;
static void *volatile kept;

__attribute__((noinline)) static void *take(size_t size)
{
    void *block = &arena[used];

    calls++;
    used += (size / UNIT + 1) * UNIT;
    return used <= sizeof arena ? block : NULL;
}

void *malloc(size_t size)
{
    return take(size);
}

void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = take(size);

    return old && block ? memmove(block, old, size) : block;
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        kept = malloc(100);
    printf("%zu calls\n", calls);
    return 0;
}
