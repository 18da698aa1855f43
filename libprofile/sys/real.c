#include "libprofile/sys/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/relocation.h"

extern INTERNAL struct real_function __start_fxtprof_reals[], __stop_fxtprof_reals[];

DECLARE_REAL(syscall);

static void *ask_loader(const struct real_function *function)
{
    /* A dlsym that fails allocates its message, with the program's malloc if it has one. */
    if (function->fallback && !is_defined_elsewhere(function->name))
        return NULL;
    void *address = function->version ? dlvsym(RTLD_NEXT, function->name, function->version)
                                      : dlsym(RTLD_NEXT, function->name);
    if (!address)
        (void)dlerror(); /* so that the program's dlerror does not report it */
    return address;
}

void *real_look_up(struct real_function *function)
{
    ensure_relocated();
    const int saved_errno = errno;
    void *address = ask_loader(function);

    address = address ? address : function->fallback;
    atomic_store_explicit(&function->address, address, memory_order_relaxed);
    errno = saved_errno;
    return address;
}

void real_look_up_all(void)
{
    for (struct real_function *next = __start_fxtprof_reals; next < __stop_fxtprof_reals; next++)
        real_address(next);
}

long real_system_call(long number, const long *words)
{
    return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
