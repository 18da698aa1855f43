/* The resident size of a process, read from /proc on a timer. Its counter leaves out shared
 * memory, because the session's buffers are in it. For the main thread. */
#ifndef MANAGER_HEAP_RESIDENT_H
#define MANAGER_HEAP_RESIDENT_H

#include "manager/state/process_state.h"
#include "manager/timeline/series.h"

struct resident;

/* `after_reading` is called each time that the timer has run. */
struct resident *resident_new(struct process_state *process, size_t counter_spans,
                              void (*after_reading)(struct process_state *process));
void resident_free(struct resident *resident);

/* Takes a reading now, besides those of the timer. */
void resident_read(struct resident *resident);

/* The same, where a trace ends although the process goes on. */
void resident_read_last(struct resident *resident);

/* Call it while the process waits to exit or exec, for its last reading. There are no more after
 * that, since they would be of another program, unless the exec fails and this is taken back. */
void resident_set_leaving(struct resident *resident, bool is_leaving);

const struct series *resident_series(const struct resident *resident);

#endif
