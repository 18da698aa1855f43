/* The calls that the shards have counted since they were last read. A call that is still open
 * counts with the time that it has taken since then, so that a long one is spread over its
 * readings. For the main thread, with the workers paused. */
#ifndef MANAGER_CALLS_RECENT_CALLS_H
#define MANAGER_CALLS_RECENT_CALLS_H

#include "manager/calls/profile_shard.h"

struct recent_calls;

struct live_track {
    const struct track *track;
    bool is_blocked; /* since its latest event */
    enum off_cpu_kind reason;
};

/* The result must be freed, unread, once the shards have been. */
struct recent_calls *recent_calls_new(void);
void recent_calls_free(struct recent_calls *recent);

/* Returns a new pool that has only the differences. The caller frees it before the next reading.
 * `tracks` has a struct live_track for each that may have open calls. */
struct shard_pool *recent_calls_read(struct recent_calls *recent, const struct shard_pool *shards,
                                     const GArray *tracks, uint64_t now);

#endif
