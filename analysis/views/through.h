/* Takes chosen functions out of a profile's stacks, so that their callers are charged for them. An
 * outermost one stays, since it has no caller. */
#ifndef ANALYSIS_VIEWS_THROUGH_H
#define ANALYSIS_VIEWS_THROUGH_H

#include "analysis/profile/schema.h"
#include "support/library_code.h"

enum code_owner profile_code_owner(const struct profile *profile,
                                   const struct profile_symbol *symbol);

/* Replaces each reference to frame `i` with `new_frames[i]`, in every table but the frames'. */
void profile_redirect_stacks(struct profile *profile, const uint32_t *new_frames);

/* Removes the frames that are in no row's stack. */
void profile_drop_unused_frames(struct profile *profile);

/* Frees the profile and returns a new one. `frames` and `functions` have a flag for each row. If
 * `functions` is NULL, the call paths stay. Otherwise only the paths are of use afterwards: the
 * functions keep their old figures, and the edges may be gone. */
struct profile *profile_see_through(struct profile *profile, const bool *frames,
                                    const bool *functions);

/* Frees the profile if it returns another one, whose stacks lack the frames of the C++ and Rust
 * libraries. Samples keep them, since the time is spent in that code. So does a stack that has no
 * frame of the program inside or outside them. */
struct profile *profile_see_through_libraries(struct profile *profile);

#endif
