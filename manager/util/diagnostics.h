/* The notes that the trace and the exit message must give the user: losses, and things worth
 * knowing. Safe on any thread. */
#ifndef MANAGER_UTIL_DIAGNOSTICS_H
#define MANAGER_UTIL_DIAGNOSTICS_H

#include <stdint.h>

#include "analysis/profile/profile.h"

struct diagnostics;

/* Prefix for a note that is not a loss, but that the exit message should still show. */
#define DIAGNOSTIC_WARNING PROFILE_WARNING

struct diagnostics *diagnostics_new(void);
void diagnostics_free(struct diagnostics *diagnostics);

/* Discards all notes. */
void diagnostics_reset(struct diagnostics *diagnostics);

/* Copies the text. Notes with the same text are merged, and their `lost` counts add up. If `lost`
 * is above 0, the text is shown after the count, as in "12 events were dropped: ...". */
void diagnostics_add(struct diagnostics *diagnostics, const char *text, uint64_t lost);

void diagnostics_export(struct diagnostics *diagnostics, struct profile *profile);

#endif
