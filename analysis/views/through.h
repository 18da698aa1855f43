/* Takes chosen functions out of a profile's stacks, so that their callers are charged for them. An
 * outermost one stays, since it has no caller. */
#ifndef ANALYSIS_VIEWS_THROUGH_H
#define ANALYSIS_VIEWS_THROUGH_H

#include "analysis/profile/profile.h"

/* Frees the profile and returns a new one. `frames` and `functions` have a flag for each row. If
 * `functions` is NULL, the call paths stay. Otherwise only the paths are of use afterwards: the
 * functions keep their old figures, and the edges may be gone. */
struct profile *profile_see_through(struct profile *profile, const bool *frames,
                                    const bool *functions);

#endif
