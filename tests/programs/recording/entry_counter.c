/* Preloaded in front of the library, it counts the entry hooks that really run. */
#include <dlfcn.h>
#include <stdio.h>

static unsigned long entries;

void __cyg_profile_func_enter(void *function, void *call_site)
{
    static void (*next)(void *, void *);

    if (!next)
        next = dlsym(RTLD_NEXT, "__cyg_profile_func_enter");
    entries++;
    next(function, call_site);
}

__attribute__((destructor)) static void print_entries(void)
{
    printf("entries %lu\n", entries);
}
