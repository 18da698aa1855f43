/* The ABIs in which glibc offers condition variables. Each architecture defines:
 *
 *     FOR_EACH_CONDITION_ABI(DEFINE)
 *         Declares the real functions, and expands DEFINE(hook, real) once for each ABI. For an
 *         operation such as `wait`, hook(wait) is the name to define and real(wait) what to call.
 */
#ifndef INSTRUMENT_ARCH_CONDITION_ABIS_H
#define INSTRUMENT_ARCH_CONDITION_ABIS_H

#if defined(__x86_64__)
#include "instrument/arch/x86_64/condition_abis.h"
#else
#include "instrument/arch/aarch64/condition_abis.h"
#endif

#endif
