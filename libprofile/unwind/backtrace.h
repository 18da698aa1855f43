/* The stack from which a hook was called.
 *
 *     struct { uint64_t size; uint64_t backtrace[MAX_BACKTRACE]; } payload;
 *     size_t count = backtrace_capture(writer, THIS_CALLER(), payload.backtrace);
 *
 * The manager knows the open calls, so only the frames inside the innermost of them are unwound,
 * and often there are none. Safe in a signal handler and after a fork; errno is kept. */
#ifndef LIBPROFILE_UNWIND_BACKTRACE_H
#define LIBPROFILE_UNWIND_BACKTRACE_H

#include "libprofile/buffer/buffer_writer.h"
#include "protocol/backtrace.h"

/* A frame, as it was when it made a call. */
struct caller {
    uint64_t return_address, stack_pointer, frame_pointer;
};

/* The caller of the current function. It is best taken in the hook itself. Deeper in the runtime it
 * gives the same stack, but unwinding is then never skipped. */
#define THIS_CALLER()                                                                              \
    (&(const struct caller){(uint64_t)__builtin_return_address(0), CALLER_STACK_POINTER(),         \
                            *(const uint64_t *)__builtin_frame_address(0)})

/* Fills in the return addresses, leaving out the runtime's own, and returns their number. `writer`
 * must be the calling thread's. */
size_t backtrace_capture(struct buffer_writer *writer, const struct caller *caller,
                         uint64_t addresses[MAX_BACKTRACE]);

#endif
