/* The heaps of the processes that have ended, and their rows in the profile. For the main
 * thread. */
#ifndef MANAGER_HEAP_HEAP_PROFILE_H
#define MANAGER_HEAP_HEAP_PROFILE_H

#include "manager/calls/recent_rows.h"
#include "manager/heap/heap.h"
#include "manager/state/recording.h"

/* The state and the export of HEAP_FAMILY. */
void *heap_profile_new(struct recording *recording);
void heap_profile_free(void *state);
void heap_profile_export(struct recording *recording, struct profile *profile);

/* Takes a reference to a heap that has ended, unless it is empty. `was_recorded` says whether its
 * process had the category on. */
void heap_profile_add(struct recording *recording, struct heap *heap, bool was_recorded);

/* Whether any process had. */
bool heap_profile_was_recorded(const struct recording *recording);

/* Offers each stack's figures so far, summed over the ended heaps and those of `processes`, which
 * has struct process_state. What is live counts as leaked, and its sum as the run's peak. */
void heap_profile_offer(struct recording *recording, const GPtrArray *processes,
                        struct recent_rows *rows, struct profile_run *run);

#endif
