/* Two stacks that begin alike and are equally deep, so that one may be taken for the other. */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static void *volatile kept;
static volatile int side;

static SEPARATE void allocate(size_t size)
{
    kept = malloc(size);
}

static SEPARATE void left(void)
{
    allocate(1);
    side = 1;
}

static SEPARATE void right(void)
{
    allocate(2);
    side = 2;
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        (i % 10 < 7 ? left : right)();
    return 0;
}
