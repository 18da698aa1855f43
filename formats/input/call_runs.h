/* Nearly all of a large trace is calls, which the reader returns in runs. This finds each call's
 * function from its string indexes, without decoding the call or hashing its name again. */
#ifndef FORMATS_INPUT_CALL_RUNS_H
#define FORMATS_INPUT_CALL_RUNS_H

#include "formats/events/function_table.h"
#include "formats/util/record_queue.h"
#include "fxt/read/slice_run.h"

struct call_runs;

/* Plain calls go to `on_call`, with their functions from `functions`, and the other records to
 * `on_record`. If `on_call` is NULL, all go to `on_record`. Free the result with g_free. */
struct call_runs *call_runs_new(struct function_table *functions, plain_call_handler *on_call,
                                record_handler *on_record, void *context);

void call_runs_feed_run(struct call_runs *runs, const struct fxt_slice_run *run);
void call_runs_feed_record(struct call_runs *runs, const struct fxt_record *record);

#endif
