/* The manager's end of one provider's table of actions (protocol/actions.h). It follows the
 * recording's rules and muted functions through the modules that the provider has loaded. */
#ifndef MANAGER_FILTER_ACTIONS_H
#define MANAGER_FILTER_ACTIONS_H

#include "manager/modules/address_space.h"
#include "manager/shm/arena.h"
#include "manager/state/recording.h"

struct actions;

/* These are for the main thread. `parent` is NULL for a new image. */
struct actions *actions_new(struct recording *recording, struct arena *arena,
                            struct actions *parent);
/* Only once the process is gone. */
void actions_free(struct actions *actions);

void actions_load(struct actions *actions, const struct mapping *mapping);
void actions_unload(struct actions *actions, uint64_t start);

/* After the recording's rules were replaced. Then show it to every buffer, and give them
 * configuration. */
void actions_follow_rules(struct actions *actions);

/* Hides the functions that have been muted since the last call. Safe on any thread. */
void actions_follow_muting(struct actions *actions);

/* Tells a buffer where the table is, or that none is in force. */
void actions_show(const struct actions *actions, struct thread_buffer *buffer);

/* How many of an idle thread's open calls the filters show. For the main thread. */
uint32_t actions_idle_depth(const struct actions *actions, const struct thread_buffer *buffer);

#endif
