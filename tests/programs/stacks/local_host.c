/* A C program that runs a C++ library, whose runtime is thus outside the global scope. */
#include <dlfcn.h>

#include "../expect.h"

UNTRACED int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;

    EXPECT(library);
    int (*run)(void) = (int (*)(void))dlsym(library, "run");
    EXPECT(run && !dlsym(RTLD_DEFAULT, "__cxa_throw"));
    const int status = run();
    EXPECT(dlerror());
    return status;
}
