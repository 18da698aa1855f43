/* The figures of a session's waits, and the names of the objects that they waited for. Both are
 * bounded. Past the bounds, waits are counted under one common name. Safe on any thread. */
#ifndef MANAGER_WAITS_WAIT_PROFILE_H
#define MANAGER_WAITS_WAIT_PROFILE_H

#include "manager/calls/recent_rows.h"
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

/* The object of OpenMP's barriers. The profile names each after the place of its waiter. */
extern const char OMP_BARRIER[];

void wait_profile_add(struct wait_profile *waits, const struct wait_site *site,
                      enum awaited awaited, uint64_t ns, bool is_estimate);

/* Adds a wait that never ended. Its object, function and waiter are taken from `site`, and the
 * facts about its process from `process`. `interval` is 0 if the thread ended while stuck.
 * Otherwise it is the interval that ended, and the wait is reported only if that was the last one.
 */
void wait_profile_add_stuck(struct wait_profile *waits, const struct wait_site *site,
                            struct process_info *process, uint32_t interval,
                            const struct profile_stuck *stuck);

/* Says that some thread of the process was in no wait at that end. */
void wait_profile_add_running(struct process_info *process, uint32_t interval);

/* What the stack waits for in a futex; see futex_use.h. `looks_like_mutex` is about this one wait.
 */
enum awaited wait_profile_judge_futex(struct recording *recording, const struct stack *stack,
                                      bool looks_like_mutex);

/* Offers the waits that have ended so far. For the main thread. */
void wait_profile_offer(struct wait_profile *waits, struct recent_rows *rows);

#endif
