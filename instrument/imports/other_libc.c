#include "instrument/imports/other_libc.h"

#include <errno.h>
#include <string.h>

#include "libprofile/arch/libc.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/late_binding.h"

/* These use nothing of a C library's own. */
static const char *const STATELESS[] = {
    "__cyg_profile_func_enter",
    "__cyg_profile_func_exit",
    "_dl_find_object",
    "setjmp",
    "_setjmp",
    "__sigsetjmp",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    NULL,
};

/* The starts of the names of those that use only errno, and have at most five arguments. */
static const char *const USING_ERRNO[] = {
    "pthread_mutex_",
    "pthread_rwlock_",
    "pthread_spin_",
    "pthread_cond_",
    "pthread_barrier_",
    "mtx_",
    "cnd_",
    "sem_",
    "read",
    "__read_chk",
    "pread",
    "__pread",
    "write",
    "pwrite",
    "recvmsg",
    "sendmsg",
    "sendfile",
    "accept",
    "connect",
    "fsync",
    "fdatasync",
    "poll",
    "__poll_chk",
    "ppoll",
    "select",
    "epoll_wait",
    "sleep",
    "usleep",
    "nanosleep",
    "clock_nanosleep",
    NULL,
};

/* Our C library will not hear of the threads that the other starts, and would go on taking locks
 * without atomic instructions. The executable may have a copy of the variable. */
void other_libc_expect(void)
{
    const struct link_map *libc = namespace_libc(_r_debug.r_map);
    char *original = libc ? module_export(libc, "__libc_single_threaded") : NULL;

    libc_expect_threads();
    if (original)
        *original = false;
}

static uintptr_t call_with_other_errno(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                                       uintptr_t e, const struct thunk *thunk)
{
    int *other_errno = ((int *(*)(void))thunk->details[1])();
    const int own_errno = errno;

    errno = *other_errno;
    const uintptr_t result = ((thunk_function *)thunk->details[0])(a, b, c, d, e);
    *other_errno = errno;
    errno = own_errno;
    return result;
}

static bool is_listed(const char *const *list, const char *name)
{
    for (; *list; list++)
        if (strncmp(name, *list, strlen(*list)) == 0)
            return true;
    return false;
}

/* Whether the hook would call the same code, in the program's C library. */
static bool has_twin(const char *name, void *real, const struct link_map *libc)
{
    const struct link_map *own_libc = namespace_libc(_r_debug.r_map);

    return own_libc && module_export(libc, name) == real &&
           module_export(own_libc, name) == late_binding(name, NULL, NULL);
}

void *other_libc_bind(const char *name, void *real, void *hook)
{
    const struct link_map *libc = module_at(real);

    if (!libc || libc != namespace_libc(libc) || !has_twin(name, real, libc))
        return real;
    if (is_listed(STATELESS, name))
        return hook;
    const struct thunk wanted = {
        call_with_other_errno, real, {hook, module_export(libc, "__errno_location")}};
    void *thunk = is_listed(USING_ERRNO, name) ? thunk_for(&wanted) : NULL;
    return thunk ? thunk : real;
}
