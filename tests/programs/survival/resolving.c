/* An ifunc resolver that uses the family of hooks that the symbolic link `use` names. It has no
 * environment to read yet. With -DLIBRARY this is a library, and with -DPROGRAM what links it. */
#include "../expect.h"

int answer(void);

#ifndef PROGRAM
#include "every_hook.h"

static UNTRACED int forty_two(void)
{
    return 42;
}

static UNTRACED int no_such_use(void)
{
    return 0;
}

static UNTRACED __attribute__((used)) int (*resolve(void))(void)
{
    char name[32] = "";

    EXPECT(readlink("use", name, sizeof name - 1) > 0);
#define RUN_IF_NAMED(use)                                                                          \
    if (strcmp(name, #use) == 0)                                                                   \
        return use_##use(), forty_two;
    EVERY_USE(RUN_IF_NAMED)
    return no_such_use;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) int resolved(void);

int answer(void)
{
    use_malloc();
    return resolved();
}
#endif

#ifndef LIBRARY
int main(void)
{
    printf("%d\n", answer());
    return 0;
}
#endif
