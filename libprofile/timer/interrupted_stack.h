/* The stack of the code that a signal has interrupted, as protocol/backtrace.h has it. */
#ifndef LIBPROFILE_TIMER_INTERRUPTED_STACK_H
#define LIBPROFILE_TIMER_INTERRUPTED_STACK_H

#include <ucontext.h>

#include "protocol/backtrace.h"
#include "protocol/layout.h"

/* Fills in the sample's frames and `map_bytes`, and returns the number of frames. If the stack
 * cannot be followed to its root, the buffer's open calls stand for the rest. Call it on a side
 * stack. */
size_t interrupted_stack_capture(const ucontext_t *context, struct thread_buffer *buffer,
                                 struct timer_sample *sample);

#endif
