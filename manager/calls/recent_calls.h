/* The calls that the shards have counted since they were last read. A call that is still open
 * counts with the time that it has taken since then, so that a long one is spread over its
 * readings. For the main thread, with the workers paused. */
#ifndef MANAGER_CALLS_RECENT_CALLS_H
#define MANAGER_CALLS_RECENT_CALLS_H

#include "manager/calls/profile_shard.h"

struct recent_calls;

/* It keeps pointers into the shards. After those have been freed, it may only be freed. */
struct recent_calls *recent_calls_new(void);
void recent_calls_free(struct recent_calls *recent);

/* Before each reading, list all calls that are open with these two. */

/* `reason` counts only if the track has been blocked since its latest event. */
void recent_calls_list_track(struct recent_calls *recent, const struct track *track,
                             bool is_blocked, enum off_cpu_kind reason, uint64_t now);

/* For a thread that has been in these functions for `ns`, and has no events yet to say so. */
void recent_calls_list_idle(struct recent_calls *recent, const GPtrArray *functions, uint64_t ns);

/* Returns a new pool that has only the differences. The caller frees it before the next reading. */
struct shard_pool *recent_calls_read(struct recent_calls *recent, const struct shard_pool *shards);

#endif
