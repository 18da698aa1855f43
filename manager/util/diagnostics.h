/* What the trace and the exit message must tell the user: losses, and things worth knowing.
 * Safe on any thread. */
#ifndef MANAGER_UTIL_DIAGNOSTICS_H
#define MANAGER_UTIL_DIAGNOSTICS_H

#include <stdint.h>

#include "analysis/profile/profile.h"

struct notes;

/* Begins the text of a note that is no loss, but that the exit message is to show. */
#define NOTE_WARNING "warning: "

struct notes *notes_new(void);
void notes_free(struct notes *notes);

/* Notes with the same text are one, and their losses add up. The text of a loss reads on from its
 * count: "events were dropped: ...". */
void notes_add(struct notes *notes, const char *text, uint64_t lost);

void notes_export(struct notes *notes, struct profile *profile);

#endif
