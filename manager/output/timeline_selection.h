/* The last word on what the timeline holds, and its writing. */
#ifndef MANAGER_OUTPUT_TIMELINE_SELECTION_H
#define MANAGER_OUTPUT_TIMELINE_SELECTION_H

#include "manager/state/recording.h"

/* What is kept, beside the marks and the calls at or above the timeline's threshold. */
struct selection {
    GPtrArray *pins; /* shorter calls, by track and then by start; borrowed */
    uint64_t calls;  /* of both kinds, less those that were inherited */
};

/* The events of the budget that are not for calls. For when no more will come. */
uint64_t budget_taken(struct recording *recording);

/* Fits everything into the budget. The recording takes no more events after this. */
struct selection budget_select(struct recording *recording);

/* Writes the selection, and frees it. */
void budget_write(struct recording *recording, struct selection *selection,
                  struct archive *archive);

#endif
