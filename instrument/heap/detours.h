/* The hook of an allocator that is linked into the executable. The entry of each of its functions
 * is patched to jump here (see struct plan_detour). */
#ifndef INSTRUMENT_HEAP_DETOURS_H
#define INSTRUMENT_HEAP_DETOURS_H

#include "libprofile/sys/compiler.h"

extern INTERNAL const char stub_detour_hook[];

#endif
