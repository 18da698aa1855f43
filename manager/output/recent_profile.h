/* A profile of what has happened since the last one, for `fxtprof top`. Reading it changes no
 * figure of the recording, and needs no fork: the workers pause only while the sums of calls are
 * compared. Only the rows that have changed get names. For the main thread. */
#ifndef MANAGER_OUTPUT_RECENT_PROFILE_H
#define MANAGER_OUTPUT_RECENT_PROFILE_H

#include "manager/processes/provider_table.h"

/* Remembers the last reading of one client. It is small until it is first used. */
struct recent_profile;

struct recent_profile *recent_profile_new(void);
void recent_profile_free(struct recent_profile *recent);

/* Returns a new profile, as docs/formats.md describes it. The first is empty, and only marks the
 * start of the second. */
struct profile *recent_profile_read(struct recent_profile *recent,
                                    struct provider_table *providers);

#endif
