/* The function hooks of a thread whose hook mode is HOOK_MODE_TIMED: TRIGGER is set, and no filter.
 * A call that no trigger names costs one look at the table more than under HOOK_MODE_FAST. */
#ifndef INSTRUMENT_CALLS_TIMED_CALLS_H
#define INSTRUMENT_CALLS_TIMED_CALLS_H

#include "libprofile/buffer/buffer_writer.h"

/* As enter_filtered and exit_filtered, to which they leave all else. */
void enter_timed(uint64_t function, uint64_t stack_pointer, struct buffer_writer *writer);
void exit_timed(uint64_t function, struct buffer_writer *writer);

#endif
