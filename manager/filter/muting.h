/* MUTE=auto: chooses the functions that have proved hot and tiny. A choice holds for the rest of
 * the session, in every process that has the function. Safe on any thread. */
#ifndef MANAGER_FILTER_MUTING_H
#define MANAGER_FILTER_MUTING_H

#include "manager/calls/profile_shard.h"

struct muting;

struct muting *muting_new(const struct settings *settings);
void muting_free(struct muting *muting);

#define WHOLE_RUN UINT64_MAX

/* Chooses from what a borrowed shard has counted over `watched_ns`, where the hooks cost `probe_ns`
 * a call. It takes care not to look too often. */
void muting_update(struct muting *muting, const struct profile_shard *shard, uint64_t probe_ns,
                   uint64_t watched_ns);

/* Those chosen are numbered in order from 0; NULL past the last. */
const struct function *muting_chosen(struct muting *muting, guint number);

/* A chosen function has really been hidden in some process. */
void muting_confirm(struct muting *muting, const struct function *function);

/* Timeline events the rows of those that were, and adds any whose calls have all been overwritten
 * or cleared.
 */
void muting_export(struct muting *muting, struct profile *profile);

/* Whether most calls of an unmuted run were tiny, and their hooks took time worth saving. */
bool muting_would_help(const struct profile *profile);

#endif
