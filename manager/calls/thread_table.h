/* The profile's rows of threads, and the tracks that the trace names even if the timeline has
 * nothing of them. Every thread and process is counted, but past a limit only the longest-lived
 * keep a row. The rest of a process's threads share one, and so do the rest of the processes. Safe
 * on any thread. */
#ifndef MANAGER_CALLS_THREAD_TABLE_H
#define MANAGER_CALLS_THREAD_TABLE_H

#include "analysis/profile/profile.h"
#include "manager/calls/track.h"

struct thread_table;

/* The limit on rows follows the budget. */
struct thread_table *thread_table_new(uint64_t budget);
void thread_table_free(struct thread_table *table);

/* Counts a track that will get no more events, and may take a reference to it. The tracks of one
 * thread share a row. */
void thread_table_add(struct thread_table *table, struct track *track);

/* Returns the latest track of each row, those of main threads first. The caller frees the array,
 * but not the tracks. */
GPtrArray *thread_table_tracks(struct thread_table *table);

/* Adds the rows, and a note if some are shared. */
void thread_table_export(struct thread_table *table, struct profile *profile);

#endif
