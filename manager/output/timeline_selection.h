/* The last word on what the timeline holds, and its writing. */
#ifndef MANAGER_OUTPUT_TIMELINE_SELECTION_H
#define MANAGER_OUTPUT_TIMELINE_SELECTION_H

#include "manager/state/recording.h"

/* What is kept, beside the timeline events and the calls at or above the timeline's threshold. */
struct timeline_selection {
    GPtrArray *refs; /* shorter calls, by track and then by start; borrowed */
    uint64_t calls;  /* of both kinds, less those that were inherited */
};

/* Fits everything into the budget. The recording takes no more events after this. */
struct timeline_selection timeline_select(struct recording *recording);

/* Writes the selection, and frees it. */
void timeline_selection_write(struct recording *recording, struct timeline_selection *selection,
                              struct archive *archive);

#endif
