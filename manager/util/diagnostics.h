/* What the trace and the exit message must tell the user: losses, and things worth knowing.
 * Safe on any thread. */
#ifndef MANAGER_UTIL_DIAGNOSTICS_H
#define MANAGER_UTIL_DIAGNOSTICS_H

#include <stdint.h>

#include "analysis/profile/profile.h"

struct diagnostics;

/* Begins the text of a note that is no loss, but that the exit message is to show. */
#define DIAGNOSTIC_WARNING "warning: "

struct diagnostics *diagnostics_new(void);
void diagnostics_free(struct diagnostics *diagnostics);

/* Discards all notes. */
void diagnostics_reset(struct diagnostics *diagnostics);

/* Notes with the same text are one, and their losses add up. The text of a loss reads on from its
 * count: "events were dropped: ...". */
void diagnostics_add(struct diagnostics *diagnostics, const char *text, uint64_t lost);

void diagnostics_export(struct diagnostics *diagnostics, struct profile *profile);

#endif
