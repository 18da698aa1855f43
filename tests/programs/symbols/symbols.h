/* Lets a program ask tests/tools/resolve about its own addresses: questions go to stdout, and the
 * right answers, as the preprocessor knows them, to stderr. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

__attribute__((noinline)) static void ask(const char *question, const void *address)
{
    Dl_info info;
    struct link_map *module;
    dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP);
    printf("%s %s %lx\n", question, info.dli_fname, (unsigned long)address - module->l_addr);
}

/* Must stand on the line that has the function's name. */
#define DEFINED_HERE(function, name)                                                               \
    (ask("function", (const void *)(function)),                                                    \
     fprintf(stderr, "%s %s:%d\n", name, __FILE__, __LINE__))
