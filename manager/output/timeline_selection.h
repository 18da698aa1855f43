/* Makes the final choice of what the timeline holds, and writes it. For the main thread. */
#ifndef MANAGER_OUTPUT_TIMELINE_SELECTION_H
#define MANAGER_OUTPUT_TIMELINE_SELECTION_H

#include "manager/state/recording.h"

/* What is kept besides the timeline events and the calls that reach the timeline's threshold. */
struct timeline_selection {
    GPtrArray *refs; /* borrowed references to shorter calls, by track and then by end */
    uint64_t calls;  /* how many calls are kept in all, not counting inherited ones */
};

/* Fits everything into the budget. The recording takes no more events after this. */
struct timeline_selection timeline_select(struct recording *recording);

/* Writes the selection, and frees it. */
void timeline_selection_write(struct recording *recording, struct timeline_selection *selection,
                              struct archive *archive);

#endif
