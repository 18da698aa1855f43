/* A user's program, for the build recipes. Also C++. */
#include <fxtprof.h>

__attribute__((noinline)) static int step(int number)
{
    FXTPROF_INSTANT("recipe", "stepped");
    return number + 1;
}

int main(void)
{
    return step(step(step(-3)));
}
