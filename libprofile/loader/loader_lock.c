/* The lock is private to glibc. But dlsym holds it while it calls the resolver of an indirect
 * function, so we look up one of our own. */
#include "libprofile/loader/loader_lock.h"

#include <dlfcn.h>
#include <stddef.h>

#include "libprofile/sys/compiler.h"

static _Thread_local void (*volatile function_to_run)(void);

static void do_nothing(void) {}

static __attribute__((used)) void (*run_while_resolving(void))(void)
{
    void (*function)(void) = function_to_run;

    function_to_run = NULL;
    if (function)
        function();
    return do_nothing;
}

EXPORT void fxtprof_loader_lock(void) __attribute__((ifunc("run_while_resolving")));

void loader_lock_run(void (*function)(void))
{
    function_to_run = function;
    if (!dlsym(RTLD_DEFAULT, "fxtprof_loader_lock"))
        (void)dlerror();
}
