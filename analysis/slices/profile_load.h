/* Reads the profile or the slices of a trace. The caller frees what these functions return. Each
 * returns NULL, with `error` set, if the trace cannot be read. To take the profile from records
 * that you are reading anyway, see the decoder in analysis/profile/profile_store.h. */
#ifndef ANALYSIS_SLICES_PROFILE_LOAD_H
#define ANALYSIS_SLICES_PROFILE_LOAD_H

#include "analysis/profile/profile.h"
#include "analysis/slices/slices.h"
#include "fxt/read/reader.h"

/* Returns the profile stored in the trace, and reads no further than that. If there is none, it
 * computes one from the events and sets run.from_events. It does the same if the stored profile is
 * damaged, and adds a note that says so. If it has only samples, they are added to the computed
 * one. The path "-" is standard input. */
struct profile *profile_load(const char *path, progress_handler *on_progress, GError **error);

/* Like profile_load, but uses a reader that was just opened on `path`, so that the reader's
 * handlers are told of the trace's problems. */
struct profile *profile_read(struct fxt_reader *reader, const char *path,
                             progress_handler *on_progress, GError **error);

/* Returns the trace's slices, ready to walk, with the values of its calls. `*stored` is set to the
 * stored profile, or to NULL. */
struct slice_set *slice_set_read(struct fxt_reader *reader, struct profile **stored,
                                 GError **error);

#endif
