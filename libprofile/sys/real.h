/* The real functions that the hooks interpose on.
 *
 *     DECLARE_REAL(fork);
 *     pid_t pid = REAL(fork)();
 *
 * All are looked up when the process starts, since dlsym is not safe in a signal handler; a hook
 * that runs before then looks up its own. */
#ifndef LIBPROFILE_SYS_REAL_H
#define LIBPROFILE_SYS_REAL_H

#include <stdatomic.h>
#include <stddef.h>

#include "libprofile/sys/compiler.h"

struct real_function {
    void *_Atomic address;
    const char *name;
    const char *version; /* NULL for the default one */
    void *fallback;      /* stands in if no library defines it; may be NULL */
};

/* The linker gathers these into an array, so their alignment must not exceed their size's. */
#define DECLARE_REAL_AS(tag, ...)                                                                  \
    static struct real_function real_##tag                                                         \
        __attribute__((used, section("fxtprof_reals"), aligned(sizeof(void *)))) = {NULL,          \
                                                                                    __VA_ARGS__}
#define DECLARE_REAL(function) DECLARE_REAL_AS(function, #function)
#define DECLARE_REAL_VERSION(tag, function, version) DECLARE_REAL_AS(tag, #function, version)

/* For a function that is newer than glibc 2.28. A hook has no version, so the library loads on a
 * glibc that lacks the function, and a program that looks for it there finds our hook. */
#define DECLARE_REAL_OR(function, fallback) DECLARE_REAL_AS(function, #function, NULL, fallback)

#define REAL(function) ((__typeof__(&function))real_address(&real_##function))

/* Looks the function up and caches it. Returns its fallback if no later library defines it. Keeps
 * errno. */
void *real_look_up(struct real_function *function);

void real_look_up_all(void);

/* Passes a system call on to the real syscall(). `words` has its six arguments. */
long real_system_call(long number, const long *words);

static inline void *real_address(struct real_function *function)
{
    void *address = atomic_load_explicit(&function->address, memory_order_relaxed);
    return LIKELY(address) ? address : real_look_up(function);
}

#endif
