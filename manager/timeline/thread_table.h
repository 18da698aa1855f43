/* The threads that have come and gone, for their names and their rows in the profile. Past a limit
 * they share one row, and only those with something on the timeline keep their names. Safe on any
 * thread. */
#ifndef MANAGER_TIMELINE_THREAD_TABLE_H
#define MANAGER_TIMELINE_THREAD_TABLE_H

#include "analysis/profile/profile.h"
#include "manager/timeline/track.h"

struct roster {
    GMutex lock;
    GPtrArray *tracks;
    struct profile_thread others;
};

struct roster *roster_new(void);
void roster_free(struct roster *roster);

/* For a track that will get no more events. */
void roster_add(struct roster *roster, struct track *track);

void roster_export(struct roster *roster, struct profile *profile);

#endif
