/* isolated_host deep|namespace now|lazy LIBRARY [ARGUMENT]: runs `work` in a library that does not
 * look in the global scope first, and does so again after unloading it. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "../expect.h"

int main(int argc, char **argv)
{
    EXPECT(argc > 3);
    const int binding = strcmp(argv[2], "now") == 0 ? RTLD_NOW : RTLD_LAZY;

    for (int round = 0; round < 2; round++) {
        void *library = strcmp(argv[1], "deep") == 0 ? dlopen(argv[3], binding | RTLD_DEEPBIND)
                                                     : dlmopen(LM_ID_NEWLM, argv[3], binding);
        EXPECT(library);
        void (*work)(const char *) = dlsym(library, "work");
        errno = EDOM;
        work(argv[4]);
        EXPECT(strcmp(argv[1], "deep") == 0 || errno == EDOM);
        dlclose(library);
    }
    return 0;
}
