/* Entries and exits in HOOK_MODE_TIMED, which means that TRIGGER is set and no filter is. A call
 * that no trigger names costs one more load from the table than in HOOK_MODE_FAST. */
#ifndef INSTRUMENT_CALLS_TIMED_CALLS_H
#define INSTRUMENT_CALLS_TIMED_CALLS_H

#include "libprofile/buffer/buffer_writer.h"

/* These record a call that has no action, and pass any other to enter_filtered or exit_filtered. */
void enter_timed(uint64_t function, uint64_t stack_pointer, struct buffer_writer *writer);
void exit_timed(uint64_t function, struct buffer_writer *writer);

#endif
