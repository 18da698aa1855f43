/* A hook may take at most 1 KiB of the program's stack, so slow paths run on a stack of ours.
 *
 * Signals are blocked meanwhile. A handler must never run there: a collector would scan the wrong
 * stack, and the kernel would take a sigaltstack that we have left for free. It is
 * safe on any thread, in a signal handler and after a fork, and keeps errno. Calls may nest. */
#ifndef LIBPROFILE_SYS_SIDE_STACK_H
#define LIBPROFILE_SYS_SIDE_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "libprofile/sys/compiler.h"

enum { SIDE_STACK_BYTES = 32 << 10 };

/* A call of a patched function is the runtime's own, and is not recorded, if its frame lies a
 * little below this address. A mere flag would also silence a child that shares our thread's
 * variables. */
extern INTERNAL _Thread_local volatile uint64_t stubs_paused_below;

static ALWAYS_INLINE bool stub_is_paused(uint64_t stack_pointer)
{
    return stubs_paused_below - stack_pointer < SIDE_STACK_BYTES;
}

/* Calls the function on a side stack, or on the present one if none can be mapped. It may call
 * other libraries, even for a stub: the vector registers are saved, and stubs are paused. */
void side_stack_run(void (*function)(void *), void *argument);

/* The same where a stub may be the caller. Otherwise it calls the function in place. */
void side_stack_run_if_patched(void (*function)(void *), void *argument);

#endif
