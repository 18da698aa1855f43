/* The heaps of a session, from the start of each provider to the profile. For the main thread. */
#ifndef MANAGER_EVENTS_HEAP_PROFILE_H
#define MANAGER_EVENTS_HEAP_PROFILE_H

#include "analysis/profile/profile.h"

struct provider;
struct code;

struct heaps *heaps_new(void);
void heaps_free(struct heaps *heaps);

/* For a provider that has its configuration. `parent` is the one that is about to fork it, or NULL.
 */
void heaps_start(struct provider *provider, const struct provider *parent);

/* Lets go of what heaps_start gave it, whether or not it has ended. */
void heaps_drop(struct provider *provider);

/* Its process has gone on to another program, which leaks nothing. */
void heaps_note_exec(struct provider *provider);

/* Once all its steps have been applied. A process that is exiting may still be there to measure. */
void heaps_end(struct provider *provider, uint64_t time, bool is_exiting);

/* Those that have ended. */
void heaps_export(struct heaps *heaps, struct code *code, struct profile *profile);

#endif
