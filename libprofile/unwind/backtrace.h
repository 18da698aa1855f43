/* The stack from which a hook was called.
 *
 *     const struct scratch scratch = scratch_take(writer);
 *     size_t size = backtrace_capture(writer, THIS_CALLER(), scratch.bytes);
 *
 * The manager knows the open calls, so only the frames inside the innermost of them are unwound,
 * and often there are none. Safe in a signal handler and after a fork; errno is kept. */
#ifndef LIBPROFILE_UNWIND_BACKTRACE_H
#define LIBPROFILE_UNWIND_BACKTRACE_H

#include "libprofile/buffer/scratch.h"
#include "libprofile/unwind/stack_walk.h"
#include "protocol/backtrace.h"

/* Fills in the backtrace of protocol/backtrace.h, without the runtime's own frames, and returns its
 * size in bytes. It must then be written in an event. `writer` must be the calling thread's, and
 * the caller must hold a block of its scratch. */
size_t backtrace_capture(struct buffer_writer *writer, const struct caller *caller,
                         uint64_t addresses[MAX_BACKTRACE]);

/* The same, but it also unwinds the open calls, so that they get the lines that they have reached.
 * Its cost grows with the stack's depth, so it is for slow paths. */
size_t backtrace_capture_whole(struct buffer_writer *writer, const struct caller *caller,
                               uint64_t addresses[MAX_BACKTRACE]);

#endif
