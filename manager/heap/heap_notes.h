/* The notes on what the heap's figures cannot show. */
#ifndef MANAGER_HEAP_HEAP_NOTES_H
#define MANAGER_HEAP_HEAP_NOTES_H

#include "manager/state/recording.h"

/* Notes that blocks may look leaked though they were freed. Safe on any thread. */
void heap_note_missed_frees(struct recording *recording, const char *reason);

/* The `flush` of HEAP_FAMILY, for the main thread. It notes the allocators in executables that were
 * not followed in full, and rings that cover different times. */
void heap_notes_flush(struct recording *recording);

#endif
