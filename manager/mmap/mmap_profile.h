/* The figures of the processes that have ended, added up by stack, and their rows in the profile.
 * For the main thread. */
#ifndef MANAGER_MMAP_MMAP_PROFILE_H
#define MANAGER_MMAP_MMAP_PROFILE_H

#include "manager/mmap/mapped_memory.h"
#include "manager/state/recording.h"

/* The state and the export of MMAP_FAMILY. */
void *mmap_profile_new(struct recording *recording);
void mmap_profile_free(void *state);
void mmap_profile_export(struct recording *recording, struct profile *profile);

/* Nothing is left live by a process that `was_replaced`, by an exec. */
void mmap_profile_add(struct recording *recording, const struct mapped_memory *memory,
                      bool was_replaced);

#endif
