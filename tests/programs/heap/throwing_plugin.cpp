// A library for isolated_host.c, whose calls are left by exceptions.
#include "../expect.h"

static OUT_OF_LINE void thrower(int number)
{
    throw number;
}

extern "C" void work(const char *)
{
    for (int i = 0; i < 10; i++) {
        try {
            thrower(i);
        } catch (int) {
        }
    }
}
