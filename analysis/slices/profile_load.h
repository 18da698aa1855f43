/* What a trace holds. Each function gives NULL, with `error` set, if the trace cannot be read. To
 * take the profile from records that you are reading anyway, see the decoder in profile_store.h. */
#ifndef ANALYSIS_SLICES_PROFILE_LOAD_H
#define ANALYSIS_SLICES_PROFILE_LOAD_H

#include "analysis/profile/profile.h"
#include "analysis/slices/slices.h"
#include "fxt/read/reader.h"

/* The profile stored in the trace, reading no further than its end. Where there is none, one is
 * computed from the events and has run.from_events set; so too where it is damaged, which a note
 * then says. "-" is standard input. */
struct profile *profile_load(const char *path, progress_handler *on_progress, GError **error);

/* The same, through a reader just opened on `path`, whose handlers hear of the trace's problems. */
struct profile *profile_read(struct fxt_reader *reader, const char *path,
                             progress_handler *on_progress, GError **error);

/* The trace's slices, ready to walk. `stored` receives its stored profile, or NULL. */
struct slice_set *slice_set_read(struct fxt_reader *reader, struct profile **stored,
                                 GError **error);

#endif
