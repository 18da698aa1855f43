/* Allocates two calls deep, and prints the file that the loader finds for each argument. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile block;

static void inner(void)
{
    block = malloc(123456);
}

static void outer(void)
{
    inner();
}

int main(int count, char **names)
{
    outer();
    for (int i = 1; i < count; i++) {
        void *handle = dlopen(names[i], RTLD_LAZY);
        struct link_map *library;

        puts(handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 ? library->l_name : "none");
    }
    return 0;
}
