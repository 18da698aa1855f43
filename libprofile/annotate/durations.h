/* Annotated durations. The manager pairs each end with its beginning. The thread also keeps a list
 * of the open ones, so that they survive the wrap of a circular buffer, end at a longjmp and can be
 * timed. */
#ifndef LIBPROFILE_ANNOTATE_DURATIONS_H
#define LIBPROFILE_ANNOTATE_DURATIONS_H

#include "libprofile/buffer/buffer_writer.h"

struct annotation_fields;

/* Record the beginning or the end of a duration on the calling thread. `state` is the site's (see
 * site_state.h). `annotation` is NULL if there are no arguments and the name is a literal. Both
 * return `state`, but duration_begin returns 0 if the thread is not recording. */
uint64_t duration_begin(uint64_t state, const struct annotation_fields *annotation);
uint64_t duration_end(uint64_t state, const struct annotation_fields *annotation);

/* Cuts short all open durations but the outermost `count`. Call it before a jump to
 * `call_depth`. */
void durations_unwind_to(struct buffer_writer *writer, uint32_t count, uint32_t call_depth);

#endif
