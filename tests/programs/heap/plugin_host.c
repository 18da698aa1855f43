/* A C program that runs the main of each library that it is given, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*run)(void) = library ? (int (*)(void))dlsym(library, "main") : NULL;
        if (!run || run() != 0)
            return 1;
        dlclose(library);
    }
    printf("libunwind is %s\n", dlsym(RTLD_DEFAULT, "unw_backtrace") ? "global" : "out of sight");
    return 0;
}
