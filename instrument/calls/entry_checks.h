/* Finds the calls that an exception has unwound when no hook saw where it landed.
 *
 * As the exception starts, the native frame of each open call is noted. At the next entry, or the
 * next event with a stack, the calls whose frames are gone are ended. Where the stack cannot be
 * walked, each entry's stack pointer is compared with those on the shadow stack instead, which at
 * least keeps the depth from growing. These functions are for the writer's own thread. */
#ifndef INSTRUMENT_CALLS_ENTRY_CHECKS_H
#define INSTRUMENT_CALLS_ENTRY_CHECKS_H

#include "libprofile/buffer/buffer_writer.h"

/* Call this while an exception is being unwound. For a while, the thread's entries then take the
 * slow path, where they are checked. */
void entry_checks_start(struct buffer_writer *writer);

/* Ends the calls that this entry shows to be over. Call it before the entry is recorded, while the
 * writer's `entries_to_check` is not 0. `has_own_frame` is false if the function may be inlined. */
void entry_checks_run(struct buffer_writer *writer, uint64_t function, uint64_t stack_pointer,
                      bool has_own_frame);

/* The slow path of entry_checks_before_event. */
void entry_checks_run_for_event(struct buffer_writer *writer);

/* Call this before writing an event that is charged to the innermost open call. */
static ALWAYS_INLINE void entry_checks_before_event(struct buffer_writer *writer)
{
    if (UNLIKELY(writer->entries_to_check > 0))
        entry_checks_run_for_event(writer);
}

#endif
