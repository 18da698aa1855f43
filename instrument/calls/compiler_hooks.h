/* The hooks that -finstrument-functions calls. */
#ifndef INSTRUMENT_CALLS_COMPILER_HOOKS_H
#define INSTRUMENT_CALLS_COMPILER_HOOKS_H

#include "libprofile/sys/compiler.h"

EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
EXPORT void __cyg_profile_func_exit(void *function, void *call_site);

#endif
