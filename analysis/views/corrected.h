/* Times less what measuring added: the hooks' calibrated cost, and waits for the manager.
 *
 * Of each call's hooks, a part falls inside the time measured for the call, and the rest outside
 * it, in its caller. Every result is cut off at zero. */
#ifndef ANALYSIS_VIEWS_CORRECTED_H
#define ANALYSIS_VIEWS_CORRECTED_H

#include "analysis/profile/profile.h"

struct corrected {
    uint64_t total_ns, self_ns;
};

/* Whether correcting changes anything. */
bool profile_has_corrections(const struct profile *profile);

/* Forgets the costs, so that corrected times are the raw ones. */
void profile_drop_corrections(struct profile *profile);

/* These return an element for each row of the table, in its order. Free the array with g_free. */
struct corrected *corrected_functions(const struct profile *profile);
struct corrected *corrected_nodes(const struct profile *profile);

/* Whether most of a function's self time was taken off for the hooks, whose cost is an estimate. */
bool corrected_is_rough(const struct profile_function *function, const struct corrected *time);

/* Returns the thread's corrected total_ns. */
uint64_t corrected_thread_ns(const struct profile *profile, const struct profile_thread *thread);

#endif
