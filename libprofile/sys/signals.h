/* The runtime's slow paths are made safe against signals by blocking them. */
#ifndef LIBPROFILE_SYS_SIGNALS_H
#define LIBPROFILE_SYS_SIGNALS_H

#include <stdint.h>

/* What signals_block returns once system calls are off. No real mask has SIGKILL in it. */
#define SIGNALS_NOT_BLOCKED UINT64_MAX

/* Blocks all signals on this thread, and returns the mask for signals_restore. Pairs may nest. For
 * work that takes more than a few frames, use side_stack_run. */
uint64_t signals_block(void);
void signals_restore(uint64_t mask);

/* For the child of a vfork that was made with signals blocked; the parent restores its own. */
void signals_restore_in_child(uint64_t mask);

#endif
