/* The heaps of a session, from the start of each provider to the profile. For the main thread. */
#ifndef MANAGER_HEAP_HEAP_PROFILE_H
#define MANAGER_HEAP_HEAP_PROFILE_H

#include "analysis/profile/profile.h"

struct provider;
struct symbol_registry;

struct heap_profile *heap_profile_new(void);
void heap_profile_free(struct heap_profile *heaps);

/* For a provider that has its configuration. `parent` is the one that is about to fork it, or NULL.
 */
void heap_profile_start(struct provider *provider, const struct provider *parent);

/* Lets go of what heap_profile_start gave it, whether or not it has ended. */
void heap_profile_drop(struct provider *provider);

/* Its process has gone on to another program, which leaks nothing. */
void heap_profile_record_exec(struct provider *provider);

/* Once all its steps have been applied. A process that is exiting may still be there to measure. */
void heap_profile_end(struct provider *provider, uint64_t time, bool is_exiting);

/* Those that have ended. */
void heap_profile_export(struct heap_profile *heaps, struct symbol_registry *symbols,
                         struct profile *profile);

#endif
