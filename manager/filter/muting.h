/* MUTE=auto: chooses the functions that have proved hot and tiny. A choice holds for the rest of
 * the session, in every process that has the function. Safe on any thread. */
#ifndef MANAGER_FILTER_MUTING_H
#define MANAGER_FILTER_MUTING_H

#include "manager/calls/profile_shard.h"

struct muting;

struct muting *muting_new(const struct settings *settings);
void muting_free(struct muting *muting);

#define WHOLE_RUN UINT64_MAX

/* Chooses from what a borrowed shard has counted in `watched_ns`. `probe_ns` is the cost of one
 * call's hooks. It limits its own rate, so it may be called after every drain. */
void muting_update(struct muting *muting, const struct profile_shard *shard, uint64_t probe_ns,
                   uint64_t watched_ns);

/* The chosen functions are numbered from 0 in the order of their choice. Returns NULL past the
 * last. */
const struct function *muting_chosen(struct muting *muting, guint number);

/* Records that a chosen function has really been hidden in some process. */
void muting_confirm(struct muting *muting, const struct function *function);

/* Marks the confirmed functions as muted in the profile. It adds a row for any whose calls have all
 * been overwritten or cleared. */
void muting_export(struct muting *muting, struct profile *profile);

/* Whether most calls of an unmuted run were tiny, and their hooks took time worth saving. */
bool muting_would_help(const struct profile *profile);

#endif
