/* A hook may take at most 1 KiB of the program's stack, so slow paths run on a stack of ours.
 *
 * Signals are blocked meanwhile. A handler must never run there: a collector would scan the wrong
 * stack, and the kernel would take a sigaltstack that we have left for free. It is
 * safe on any thread, in a signal handler and after a fork, and keeps errno. Calls may nest. */
#ifndef LIBPROFILE_SYS_SIDE_STACK_H
#define LIBPROFILE_SYS_SIDE_STACK_H

/* Calls the function on a side stack, or on the present one if none can be mapped. */
void side_stack_run(void (*function)(void *), void *argument);

#endif
