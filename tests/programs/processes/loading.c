/* Opens, calls and closes each library that its arguments name, but leaves the last one open. An
 * argument of the form FROM=TO renames a file instead, while the library before is still open. */
#include <dlfcn.h>
#include <string.h>

#include "../expect.h"

#ifdef OWN_GMON_START
void __gmon_start__(void); /* NOLINT(bugprone-reserved-identifier): as programs built with -pg */
UNTRACED void __gmon_start__(void) {}
#endif

static void *visit(const char *name)
{
    static void *last_address;
    void *library = dlopen(name, RTLD_NOW);

    EXPECT(library);
    void *(*enter)(void) = (void *(*)(void))dlsym(library, "enter");
    void *address;
    KEEPING_ERRNO(address = enter());
    if (address == last_address)
        printf("%s is at the same address\n", name);
    last_address = address;
    return library;
}

int main(int argc, char **argv)
{
    void *library = NULL;

    for (int i = 1; i < argc; i++) {
        char *sign = strchr(argv[i], '=');
        if (sign) {
            *sign = '\0';
            EXPECT(rename(argv[i], sign + 1) == 0);
            continue;
        }
        if (library)
            KEEPING_ERRNO(dlclose(library));
        library = visit(argv[i]);
    }
    return 0;
}
