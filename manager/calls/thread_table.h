/* The threads that have ended, kept for their names and their rows in the profile. Past a limit
 * they share one row, and only those with something on the timeline keep their names. Safe on any
 * thread. */
#ifndef MANAGER_CALLS_THREAD_TABLE_H
#define MANAGER_CALLS_THREAD_TABLE_H

#include "analysis/profile/profile.h"
#include "manager/calls/track.h"

struct thread_table {
    GMutex lock;
    GPtrArray *tracks;
    struct profile_thread others;
};

struct thread_table *thread_table_new(void);
void thread_table_free(struct thread_table *thread_table);

/* Takes a reference to a track that will get no more events. */
void thread_table_add(struct thread_table *thread_table, struct track *track);

void thread_table_export(struct thread_table *thread_table, struct profile *profile);

#endif
