/* The manager's end of one process's action table (protocol/actions.h). It applies the rules and
 * the muted functions to each module that the process has loaded. */
#ifndef MANAGER_FILTER_ACTIONS_H
#define MANAGER_FILTER_ACTIONS_H

#include "manager/filter/filter_context.h"
#include "manager/modules/address_space.h"
#include "manager/shm/arena.h"

struct actions;

/* These are for the main thread. */

/* `parent` belongs to the process that is about to fork this one, and is NULL for a new image. */
struct actions *actions_new(const struct filter_context *filters, struct arena *arena,
                            struct actions *parent);

/* Call it only once the process is gone, since that may still be reading the table. */
void actions_free(struct actions *actions);

/* Nothing is written to the table after this. A snapshot's copy of the manager shares the table
 * with the real one, and must leave it alone. */
void actions_close(struct actions *actions);

/* Rewrites the table after the rules were replaced. The caller then calls actions_show for each
 * buffer, and sends each its configuration. */
void actions_follow_rules(struct actions *actions);

/* Tells a buffer where the table is, or that none is in force. */
void actions_show(const struct actions *actions, struct thread_buffer *buffer);

/* How many of an idle thread's open calls the filters show. */
uint32_t actions_idle_depth(const struct actions *actions, const struct thread_buffer *buffer);

/* These are safe on any thread. */

void actions_load(struct actions *actions, const struct mapping *mapping);
void actions_unload(struct actions *actions, uint64_t start);

/* Tells the process that it need not ask about this address again, whatever is there. */
void actions_mark_known(struct actions *actions, uint64_t address);

/* Hides the functions that have been muted since the last call. */
void actions_follow_muting(struct actions *actions);

#endif
