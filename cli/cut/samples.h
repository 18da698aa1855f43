/* What becomes of the samples. They are no records, but rows of the stored profile. */
#ifndef CLI_CUT_SAMPLES_H
#define CLI_CUT_SAMPLES_H

#include "cli/cut/selection.h"

/* Returns the time of the first point, or UINT64_MAX. `profile` may be NULL. */
uint64_t samples_first_time(const struct profile *profile);

/* Returns a new profile of the selected points alone, with their stacks and their counts, or NULL
 * if there are none. */
struct profile *samples_select(const struct profile *profile, struct selection *selection);

/* Leaves at most `room` points. Each stands for its thread's neighbouring points too. */
void samples_thin(struct profile *profile, uint64_t room);

#endif
