/* The one guard against re-entry that all families of hooks share. An allocator takes mutexes, the
 * unwinder does too, and the loader allocates: none of that should be recorded.
 *
 *     if (!guard_enter())
 *         return REAL(...)(...);
 *     ...
 *     guard_leave();
 *
 * Do not hold it across a call that may be cancelled, or that runs the program's code. */
#ifndef LIBPROFILE_SYS_GUARD_H
#define LIBPROFILE_SYS_GUARD_H

#include <stdbool.h>

#include "libprofile/sys/compiler.h"

extern INTERNAL _Thread_local volatile bool guard_is_held;

/* False if this thread is inside a hook already. */
static ALWAYS_INLINE bool guard_enter(void)
{
    if (UNLIKELY(guard_is_held))
        return false;
    guard_is_held = true;
    return true;
}

static ALWAYS_INLINE void guard_leave(void)
{
    guard_is_held = false;
}

#endif
