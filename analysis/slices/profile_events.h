/* Computes a profile from the timeline, for a trace that stores none.
 *
 * In another producer's trace every slice is a call. In ours, the calls are the slices of category
 * "function" and the waits are those of category "lock". Other slices count towards their
 * caller. */
#ifndef ANALYSIS_SLICES_PROFILE_EVENTS_H
#define ANALYSIS_SLICES_PROFILE_EVENTS_H

#include "analysis/profile/profile.h"
#include "analysis/slices/slices.h"

enum { PROFILE_EVENTS_MAX_NODES = 1 << 19 }; /* further paths are folded */

/* Walks a finished set, which can then only be freed. Returns a new profile, or NULL with `error`
 * set. */
struct profile *profile_from_slices(struct slice_set *set, progress_handler *on_progress,
                                    GError **error);

#endif
