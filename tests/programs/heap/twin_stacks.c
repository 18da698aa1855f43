/* Two stacks that begin alike and are equally deep, so that one may be taken for the other. With
 * -DVARIABLE their frames differ in size, and those of one survive in the unused parts of the
 * other's. */
#include <alloca.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static void *volatile kept;
static volatile int side;

#ifdef VARIABLE
#define RESERVE(bytes) kept = alloca((bytes)*unit)
static volatile size_t unit = 1;
#else
#define RESERVE(bytes)
#endif

static SEPARATE void allocate(size_t size)
{
    RESERVE(512 * (3 - size));
    kept = malloc(size);
}

static SEPARATE void left(void)
{
    RESERVE(512);
    allocate(1);
    side = 1;
}

static SEPARATE void right(void)
{
    RESERVE(1024);
    allocate(2);
    side = 2;
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        (i % 10 < 7 ? left : right)();
    return 0;
}
