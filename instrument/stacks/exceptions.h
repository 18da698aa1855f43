#ifndef INSTRUMENT_STACKS_EXCEPTIONS_H
#define INSTRUMENT_STACKS_EXCEPTIONS_H

#include "libprofile/buffer/buffer_writer.h"

/* For each entry while the writer's `entries_to_check` is not 0: ends the calls that the new one
 * shows to have been unwound. */
void exceptions_check_entry(struct buffer_writer *writer, uint64_t function,
                            uint64_t stack_pointer);

#endif
