/* Splits an observed thread's time into running, waiting and runnable. Context switches say how
 * long it was blocked, and the polls say in what proportions. Without switches, the polls say both.
 */
#ifndef MANAGER_OBSERVE_THREAD_TIME_H
#define MANAGER_OBSERVE_THREAD_TIME_H

#include "manager/state/recording.h"

/* For a track that is about to end, and whose `off_cpu_ns` holds the sums of its polled waits.
 * `was_polled` says that its waits were looked for. */
void thread_time_split(struct recording *recording, struct track *track, bool was_polled);

#endif
