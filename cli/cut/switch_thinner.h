/* Writes the selected context switches and wake-ups in order of time, and as many of the earliest
 * as fit their quota.
 *
 * A thread keeps its state in Perfetto until its next record. So a thread that is not selected is
 * replaced by an idle CPU, and one that could run where the records end is marked as stopped, as
 * the manager does. */
#ifndef CLI_CUT_SWITCH_THINNER_H
#define CLI_CUT_SWITCH_THINNER_H

#include "cli/cut/budget.h"
#include "cli/cut/selection.h"
#include "formats/util/record_queue.h"
#include "fxt/write/writer.h"

/* Adds a selected scheduling record to `queue`. */
void switch_thinner_add(struct record_queue *queue, struct selection *selection,
                        const struct fxt_record *record);

/* Writes those that stay, counts them in `budget`, and empties the queue. Returns false, with
 * `error` set, if a scratch file fails. */
bool switch_thinner_finish(struct record_queue *queue, struct budget *budget,
                           struct fxt_writer *writer, GError **error);

#endif
