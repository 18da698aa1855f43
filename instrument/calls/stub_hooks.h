/* The hooks that the stubs of patched functions call. */
#ifndef INSTRUMENT_CALLS_STUB_HOOKS_H
#define INSTRUMENT_CALLS_STUB_HOOKS_H

#include "libprofile/sys/compiler.h"
#include "protocol/patch_plan.h"

/* By enum stub_hook. The others are in instrument/heap/ and instrument/values/. They do not follow
 * the C calling convention. */
extern INTERNAL const void *const STUB_HOOK_ADDRESSES[STUB_HOOKS];

/* Costs what patching adds to a call. */
INTERNAL void empty_patched_function(void);

#endif
