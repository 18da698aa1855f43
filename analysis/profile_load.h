/* What a trace holds, by its path; "-" is standard input. Both functions give NULL, with `error`
 * set, if it cannot be read. To take the profile from records that you are reading anyway, see the
 * decoder in profile_store.h. */
#ifndef ANALYSIS_PROFILE_LOAD_H
#define ANALYSIS_PROFILE_LOAD_H

#include "analysis/profile.h"
#include "analysis/slices.h"

/* The profile stored in the trace, reading no further than its end. Where there is none, one is
 * computed from the events and has run.from_events set; so too where it is damaged, which a note
 * then says. */
struct profile *profile_load(const char *path, const struct trace_observer *observer,
                             GError **error);

/* The trace's slices, ready to walk. `stored` receives its stored profile, or NULL. */
struct slice_set *slice_set_load(const char *path, const struct trace_observer *observer,
                                 struct profile **stored, GError **error);

#endif
