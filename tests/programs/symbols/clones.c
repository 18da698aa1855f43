/* `sum` is compiled for several processors, and `chosen` is an ifunc that is written by hand. */
#include <stdlib.h>

#ifndef LINKAGE
#define LINKAGE
#endif

void *volatile kept;

/* clang-format off */
__attribute__((target_clones("avx2", "sse4.2", "default"))) LINKAGE void sum(void) { kept = malloc(777); }
/* clang-format on */

static void implementation(void)
{
    kept = NULL;
}

__attribute__((no_instrument_function, used)) static void (*resolve(void))(void)
{
    return implementation;
}

void chosen(void) __attribute__((ifunc("resolve")));

int main(void)
{
    for (int i = 0; i < 4; i++)
        sum();
    chosen();
    return 0;
}
