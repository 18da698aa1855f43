/* The aarch64 side of instrument/arch/condition_abis.h. */
#ifndef INSTRUMENT_ARCH_AARCH64_CONDITION_ABIS_H
#define INSTRUMENT_ARCH_AARCH64_CONDITION_ABIS_H

#include <pthread.h>

#include "libprofile/sys/real.h"

#define ONLY_HOOK(name) pthread_cond_##name
#define ONLY_REAL(name) REAL(pthread_cond_##name)

#define FOR_EACH_CONDITION_ABI(DEFINE)                                                             \
    DECLARE_REAL(pthread_cond_wait);                                                               \
    DECLARE_REAL(pthread_cond_timedwait);                                                          \
    DECLARE_REAL(pthread_cond_signal);                                                             \
    DECLARE_REAL(pthread_cond_broadcast);                                                          \
    DEFINE(ONLY_HOOK, ONLY_REAL)

#endif
