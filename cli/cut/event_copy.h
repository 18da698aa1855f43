/* An event that outlives the reader's buffer, or that was part of a run. */
#ifndef CLI_CUT_EVENT_COPY_H
#define CLI_CUT_EVENT_COPY_H

#include "fxt/slice_run.h"

/* Each returns one block, for g_free. */
struct fxt_record *copy_event(const struct fxt_record *event);
struct fxt_record *copy_event_of_run(const struct fxt_slice_run *run, size_t i);

#endif
