/* The loader runs a library's ifunc resolvers as it relocates that library, which is mostly before
 * it relocates ours. A hook that a resolver calls then finds no address filled in: not libc's
 * functions and variables, not the pointers in our data, and not our thread-local variables.
 *
 * So a hook calls ensure_relocated before it uses any of those. REAL, LATE, writer_for,
 * writer_prepare and process_is_traced do it for their callers. The runtime then works as it does
 * before it has started: it passes every call on. */
#ifndef LIBPROFILE_SYS_RELOCATION_H
#define LIBPROFILE_SYS_RELOCATION_H

#include <stdbool.h>

#include "libprofile/arch/relocations.h"
#include "libprofile/sys/compiler.h"

/* Set by the last of the library's relocations (see instrument/process/loading.c). */
extern INTERNAL bool runtime_is_relocated;

/* Fills in stand-ins for the library's addresses, which the loader later overwrites. */
INTERNAL __attribute__((cold)) void relocate_runtime(void);

static ALWAYS_INLINE void ensure_relocated(void)
{
    if (UNLIKELY(!runtime_is_relocated))
        relocate_runtime();
}

/* Enough for a fast path that only reads `this_writer` and tests its hook mode. */
static ALWAYS_INLINE void ensure_writer_is_readable(void)
{
    if (!UNRELOCATED_WRITER_IS_STALE)
        ensure_relocated();
}

#endif
