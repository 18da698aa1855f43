/* An allocator under the names that Redis gives to jemalloc. Its callers see its code. */
#include <stddef.h>

#include "../expect.h"

/* The callers may count on the registers that it keeps, but must make each call as it is written.
 */
#define ENTRY_POINT __attribute__((noinline, noclone, aligned(32)))

enum { ROUNDS = 200000 };

static _Alignas(16) char arena[64];
static void *volatile last_freed;
static volatile size_t used;

ENTRY_POINT void *je_malloc(size_t size)
{
    used += size;
    return &arena[used - size];
}

ENTRY_POINT void je_free(void *block)
{
    last_freed = block;
    used = 0;
}

static OUT_OF_LINE void churn(void)
{
    double sum = 0;
    size_t squares = 0;

    for (size_t i = 0; i < ROUNDS; i++) {
        je_free(je_malloc(16));
        sum += (double)i / 2;
        squares += i * i;
    }
    printf("%.1f %zu %d\n", sum, squares, je_malloc(32) == arena);
}

int main(void)
{
    churn();
    return 0;
}
