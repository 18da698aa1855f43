/* Finds the calls that an exception has unwound when no hook saw where it landed. For a while after
 * such an exception, each entry's stack pointer is compared with those on the shadow stack. Both
 * functions are for the writer's own thread. */
#ifndef INSTRUMENT_CALLS_ENTRY_CHECKS_H
#define INSTRUMENT_CALLS_ENTRY_CHECKS_H

#include "libprofile/buffer/buffer_writer.h"

enum { ENTRIES_TO_CHECK = 1 << 16 };

/* Has the thread's next `count` entries take the slow path, where they are checked. */
void entry_checks_set_count(struct buffer_writer *writer, uint32_t count);

/* Ends the calls that this entry shows to be over. Call it before the entry is recorded, while the
 * writer's `entries_to_check` is not 0. `has_own_frame` is false if the function may be inlined. */
void entry_checks_run(struct buffer_writer *writer, uint64_t function, uint64_t stack_pointer,
                      bool has_own_frame);

#endif
