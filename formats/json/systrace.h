/* Chrome's JSON has no events for scheduling. Instead it takes ftrace's text format, in time order,
 * as one string called "systemTraceEvents". */
#ifndef FORMATS_JSON_SYSTRACE_H
#define FORMATS_JSON_SYSTRACE_H

#include "formats/events/task_names.h"
#include "formats/util/record_queue.h"
#include "formats/util/spool.h"

/* Writes a comma and that member of the top-level object, unless the queue is empty. It empties the
 * queue. */
bool systrace_write(struct record_queue *scheduling, const struct task_names *names,
                    struct spool *file, GError **error);

#endif
