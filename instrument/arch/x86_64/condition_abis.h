/* The x86-64 side of instrument/arch/condition_abis.h. */
#ifndef INSTRUMENT_ARCH_X86_64_CONDITION_ABIS_H
#define INSTRUMENT_ARCH_X86_64_CONDITION_ABIS_H

#include <pthread.h>

#include "libprofile/sys/real.h"

/* glibc has two ABIs here, whose objects differ inside, and each program is bound to one. So each
 * has hooks of its own, exported under its version (see exports.map). */
#define DECLARE_BOTH_ABIS(name)                                                                    \
    DECLARE_REAL_VERSION(any_##name, pthread_cond_##name, NULL);                                   \
    DECLARE_REAL_VERSION(old_##name, pthread_cond_##name, "GLIBC_2.2.5");                          \
    DECLARE_REAL_VERSION(new_##name, pthread_cond_##name, "GLIBC_2.3.2");                          \
    EXPORT __typeof__(pthread_cond_##name) OLD_HOOK(name), NEW_HOOK(name);                         \
    __asm__(".symver versioned_old_" #name ", pthread_cond_" #name "@GLIBC_2.2.5\n"                \
            ".symver versioned_new_" #name ", pthread_cond_" #name "@@GLIBC_2.3.2")
#define OLD_HOOK(name) versioned_old_##name
#define NEW_HOOK(name) versioned_new_##name
#define OLD_REAL(name) REAL_OF_ABI(name, old, new)
#define NEW_REAL(name) REAL_OF_ABI(name, new, old)
#define REAL_OF_ABI(name, wanted, other)                                                           \
    ((__typeof__(&pthread_cond_##name))choose_abi(&real_any_##name, &real_##wanted##_##name,       \
                                                  &real_##other##_##name))

/* dlsym may give either of libc's versions, depending on glibc's age. But dlvsym skips a library
 * that interposes on both without a version, as a sanitizer does. So dlsym's answer is used unless
 * it is the other ABI's function. */
static inline void *choose_abi(struct real_function *any, struct real_function *wanted,
                               struct real_function *other)
{
    return real_address(any) == real_address(other) ? real_address(wanted) : real_address(any);
}

#define FOR_EACH_CONDITION_ABI(DEFINE)                                                             \
    DECLARE_BOTH_ABIS(wait);                                                                       \
    DECLARE_BOTH_ABIS(timedwait);                                                                  \
    DECLARE_BOTH_ABIS(signal);                                                                     \
    DECLARE_BOTH_ABIS(broadcast);                                                                  \
    DEFINE(OLD_HOOK, OLD_REAL) DEFINE(NEW_HOOK, NEW_REAL)

#endif
