/* Loads libraries as its arguments say, and prints what each one's `run` returns.
 *
 *     FILE    opens it, with lazy binding, and runs it
 *     =FILE   the same in a new namespace
 *     +FILE   opens it globally
 *     -       closes the latest of those, and runs the latest of the others again
 *
 * With EXPORTED, it defines a function that we have a hook for. */
#include <dlfcn.h>
#include <stdio.h>

#include "../expect.h"

#ifdef EXPORTED
const char *mallocx(size_t size, int flags)
{
    (void)size, (void)flags;
    return "the host's";
}
#endif

int main(int argc, char **argv)
{
    const char *(*run)(void) = NULL;
    void *global = NULL;

    for (int i = 1; i < argc; i++) {
        if (*argv[i] == '+') {
            EXPECT(global = dlopen(argv[i] + 1, RTLD_LAZY | RTLD_GLOBAL));
            continue;
        }
        if (*argv[i] == '-') {
            EXPECT(global && dlclose(global) == 0);
        } else {
            void *plugin = *argv[i] == '=' ? dlmopen(LM_ID_NEWLM, argv[i] + 1, RTLD_LAZY)
                                           : dlopen(argv[i], RTLD_LAZY);
            EXPECT(plugin);
            run = dlsym(plugin, "run");
        }
        EXPECT(run);
        puts(run());
    }
    return 0;
}
