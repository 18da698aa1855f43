/* The blocking calls that a thread is inside. Each is closed however the thread leaves it:
 *
 *     struct buffer_writer *writer = ...;
 *     const unsigned level = blocking_enter(writer, NULL);
 *     writer_write(writer, EVENT_IO, ...);
 *     WATCH_FOR_UNWINDING();
 *     result = REAL(read)(...);
 *     blocking_leave(level, result);
 */
#ifndef INSTRUMENT_WAITS_BLOCKING_H
#define INSTRUMENT_WAITS_BLOCKING_H

#include "libprofile/buffer/buffer_writer.h"
#include "protocol/waits/blocking.h"

/* Returns the writer for a blocking call of the category, or NULL if it is not to be recorded. */
struct buffer_writer *blocking_writer(enum category category);

/* Opens a blocking call and returns its level. Until blocking_leave, the thread counts as waiting
 * for `object`, unless that is NULL. */
unsigned blocking_enter(struct buffer_writer *writer, const volatile void *object);

/* Until the call at that level ends, the waits of the category "lock" inside it are not recorded.
 * They are the way in which a library implements it. */
void blocking_hide_inner_waits(unsigned level);

/* Writes EVENT_UNBLOCK, unless the call has been abandoned. Keeps errno. */
void blocking_leave(unsigned level, int64_t result);

/* Closes every open call as abandoned. Call it before a jump, which can only come from a signal
 * handler while a call is open. */
void blocking_abandon_all(void);

/* Makes a cancellation or an exception that unwinds the current function abandon the innermost
 * blocking call. It sets the frame's personality routine, since a cleanup attribute would link
 * every program with libgcc_s. The encoding 0x1b is a signed 32-bit offset. */
#define WATCH_FOR_UNWINDING() __asm__ volatile(".cfi_personality 0x1b, blocking_personality")

#endif
