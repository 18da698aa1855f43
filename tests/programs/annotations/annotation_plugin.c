/* A shared library with one annotation, named by -DNAME. */
#include <fxtprof.h>

#ifndef NAME
#define NAME "plugin"
#endif

void run_plugin(void);

void run_plugin(void)
{
    FXTPROF_DURATION("app", NAME);
}
