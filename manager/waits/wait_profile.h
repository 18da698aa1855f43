/* The figures of a session's waits, and the names of the objects that they waited for. Both are
 * bounded. Past the bounds, waits are counted under one common name. Safe on any thread. */
#ifndef MANAGER_WAITS_WAIT_PROFILE_H
#define MANAGER_WAITS_WAIT_PROFILE_H

#include "manager/state/recording.h"

/* The strings are borrowed, and must last as long as the profile. */
struct wait_site {
    const char *object, *function;
    const struct stack *waiter, *holder;
};

/* The state and the export of WAIT_FAMILY. */
void *wait_profile_new(struct recording *recording);
void wait_profile_free(void *state);
void wait_profile_export(struct recording *recording, struct profile *profile);

static inline struct wait_profile *wait_profile_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_WAITS);
}

/* Returns a copy of the name that lasts as long as the profile. */
const char *wait_profile_name(struct wait_profile *waits, const char *name);

void wait_profile_add(struct wait_profile *waits, const struct wait_site *site, bool is_contention,
                      uint64_t ns);

/* Adds a wait that never ended. Its object, function and waiter are taken from `site`. `interval`
 * is 0 if the thread ended while stuck. Otherwise it is the interval that ended, and the wait is
 * reported only if that was the last one. */
void wait_profile_add_stuck(struct wait_profile *waits, const struct wait_site *site,
                            uint32_t interval, const struct profile_stuck *stuck);

#endif
