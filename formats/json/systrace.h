/* Chrome's JSON has no events for scheduling. It takes ftrace's text instead, in time order, as
 * one string beside them. */
#ifndef FORMATS_JSON_SYSTRACE_H
#define FORMATS_JSON_SYSTRACE_H

#include "formats/events/task_names.h"
#include "formats/util/record_queue.h"
#include "formats/util/spool.h"

/* Writes a comma and that member of the outermost object, unless the queue is empty. */
bool systrace_write(struct record_queue *scheduling, const struct task_names *names,
                    struct spool *file, GError **error);

#endif
