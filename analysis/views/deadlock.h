/* Cycles among the threads that were still waiting when a trace ended. */
#ifndef ANALYSIS_VIEWS_DEADLOCK_H
#define ANALYSIS_VIEWS_DEADLOCK_H

#include "analysis/profile/profile.h"

/* Returns an array of cycles, which the caller frees. Each is a GPtrArray of rows of
 * profile->stuck, in which every thread waits for an object that the next one holds, and the last
 * for one that the first holds. */
GPtrArray *find_deadlocks(const struct profile *profile);

#endif
