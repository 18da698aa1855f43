/* One of each thing that a category or a trigger might name. */
#include <fxtprof.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void quick(void)
{
    FXTPROF_DURATION("net", "request");
    FXTPROF_INSTANT("net", "arrived");
}

__attribute__((noinline, no_instrument_function)) static void without_hooks(void)
{
    usleep(1);
}

__attribute__((noinline)) static void never_returns(void)
{
    exit(0);
}

int main(void)
{
    quick();
    without_hooks();
    never_returns();
}
