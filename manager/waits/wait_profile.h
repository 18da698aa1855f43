/* The figures of a session's waits, and the names of the objects that they were for. Both are
 * bounded: past that, waits are counted under a common name. Safe on any thread. */
#ifndef MANAGER_WAITS_WAIT_PROFILE_H
#define MANAGER_WAITS_WAIT_PROFILE_H

#include "manager/state/recording.h"

/* The strings must last as long as the session. */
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

/* A copy that lasts as long as the session. */
const char *wait_profile_name(struct wait_profile *waits, const char *name);

void wait_profile_add(struct wait_profile *waits, const struct wait_site *site, bool is_contention,
                      uint64_t ns);

/* The site fills in the object, the function and the waiter. `interval` is 0 if the thread ended
 * while stuck; else that interval did, and the wait only counts while no other has followed. */
void wait_profile_add_stuck(struct wait_profile *waits, const struct wait_site *site,
                            uint32_t interval, const struct profile_stuck *stuck);

#endif
