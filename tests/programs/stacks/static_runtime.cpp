// After each catch comes something that hides from a comparison of stack pointers which calls the
// exception has left.
#include <stdlib.h>

#include "../expect.h"

enum { THROWS = 100, DEEP = 300 };

static void *volatile kept;

static OUT_OF_LINE void fail()
{
    throw 1;
}

static OUT_OF_LINE void middle()
{
    fail();
}

static OUT_OF_LINE void descend(int depth) // NOLINT(misc-no-recursion): a deep stack is the point
{
    if (depth > 1)
        descend(depth - 1);
    else
        fail();
}

static OUT_OF_LINE void large_frame()
{
    char padding[512];

    kept = padding;
    kept = nullptr;
}

static UNTRACED OUT_OF_LINE void call_back(void (*function)())
{
    char padding[512];

    kept = padding;
    function();
    kept = nullptr;
}

static OUT_OF_LINE void called_back()
{
    kept = nullptr;
}

static UNTRACED OUT_OF_LINE void allocate()
{
    char padding[512];

    kept = padding;
    kept = malloc(77);
}

#define CATCH(statement)                                                                           \
    try {                                                                                          \
        statement;                                                                                 \
    } catch (int) {                                                                                \
    }

static OUT_OF_LINE void loop()
{
    for (int i = 0; i < THROWS; i++) {
        CATCH(middle())
        large_frame();
        CATCH(middle())
        call_back(called_back);
        CATCH(middle())
        allocate();
    }
    for (volatile int i = 0; i < THROWS; i = i + 1)
        CATCH(middle())
    CATCH(descend(DEEP))
    large_frame();
}

UNTRACED int main()
{
    KEEPING_ERRNO(loop());
    CATCH(middle())
    large_frame();
    return 0;
}
