/* A hook may take at most 1 KiB of the program's stack, so slow paths run on a stack of ours.
 *
 * Signals are blocked meanwhile. A handler must never run there: a collector would scan the wrong
 * stack, and the kernel would take a sigaltstack that we have left for free. It is
 * safe on any thread, in a signal handler and after a fork, and keeps errno. Calls may nest. */
#ifndef LIBPROFILE_SYS_SIDE_STACK_H
#define LIBPROFILE_SYS_SIDE_STACK_H

#include <stdbool.h>

#include "libprofile/sys/compiler.h"

/* While it is set, the thread's calls of patched functions are the runtime's own, and stubs record
 * nothing. */
extern INTERNAL _Thread_local volatile bool stubs_are_paused;

/* Calls the function on a side stack, or on the present one if none can be mapped. It may call
 * other libraries, even for a stub: the vector registers are saved, and stubs are paused. */
void side_stack_run(void (*function)(void *), void *argument);

#endif
