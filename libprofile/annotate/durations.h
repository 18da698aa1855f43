/* Annotated durations. The manager pairs their ends by itself; the thread keeps a list of the open
 * ones so that they outlast the wrapping of a ring, end at a longjmp and can be timed. */
#ifndef LIBPROFILE_ANNOTATE_DURATIONS_H
#define LIBPROFILE_ANNOTATE_DURATIONS_H

#include "libprofile/buffer/buffer_writer.h"

struct annotation_fields;

/* `annotation` is NULL if there is nothing to it but the ticket. Both return the ticket. */
uint64_t duration_begin(uint64_t state, const struct annotation_fields *annotation);
uint64_t duration_end(uint64_t state, const struct annotation_fields *annotation);

/* Before a jump to `call_depth`: all but the outermost `count` are over, without having ended. */
void durations_unwind_to(struct buffer_writer *writer, uint32_t count, uint32_t call_depth);

#endif
