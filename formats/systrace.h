/* Chrome's JSON has no events for scheduling. It takes ftrace's text instead, in time order, as
 * one string beside them. */
#ifndef FORMATS_SYSTRACE_H
#define FORMATS_SYSTRACE_H

#include "formats/names.h"
#include "formats/record_queue.h"
#include "formats/spool.h"

/* Writes a comma and that member of the outermost object, unless the queue is empty. */
bool systrace_write(struct record_queue *scheduling, const struct names *names, struct spool *file,
                    GError **error);

#endif
