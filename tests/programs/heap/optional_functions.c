/* Says which of the allocators' functions it finds, and uses free_sized if that is there. With
 * SIZED_FREE, it is a library that has one, as glibc does from 2.43 on. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../expect.h"

#ifdef SIZED_FREE
void *__libc_malloc(size_t size);
void __libc_free(void *block);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}

void free_sized(void *block, size_t size)
{
    (void)size;
    __libc_free(block);
}
#else
__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *mi_malloc(size_t size);

static void *volatile kept;

static OUT_OF_LINE void sized(void)
{
    kept = malloc(100);
    if (free_sized)
        free_sized(kept, 100);
    else
        free(kept);
}

/* As Python's ctypes does. */
static OUT_OF_LINE void by_handle(void)
{
    void (*libcs_free)(void *) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "free");

    libcs_free(kept = malloc(200));
}

int main(void)
{
    printf("%d %d %d\n", !!free_sized, !!mallocx, !!mi_malloc);
    printf("%d\n", !!dlsym(RTLD_DEFAULT, "tc_malloc"));
    printf("%d\n", !!strstr(dlerror(), "undefined symbol: tc_malloc"));
    sized();
    by_handle();
    return 0;
}
#endif
