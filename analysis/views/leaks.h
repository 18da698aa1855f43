/* What a profile's leaked blocks mean, and how far they can be trusted. */
#ifndef ANALYSIS_VIEWS_LEAKS_H
#define ANALYSIS_VIEWS_LEAKS_H

#include "analysis/profile/profile.h"

/* Whether the trace ended before some process did, which may still have freed its blocks. */
bool leaks_are_live(const struct profile *profile);

/* What to call those blocks after their number: "live" or "never freed". */
const char *leaks_wording(const struct profile *profile);

/* Returns PROFILE_MISSED_FREES and all the reasons, for g_free; or NULL if none is known. */
char *leaks_describe_doubt(const struct profile *profile);

/* Whether the note is one that leaks_describe_doubt gives in full. */
bool note_is_of_missed_frees(const struct profile_note *note);

/* Whether a note says that some process had an allocator whose blocks are all missing. */
bool heap_lacks_allocator(const struct profile *profile);

#endif
