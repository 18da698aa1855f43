/* Puts the events that threads must agree on, such as allocations and lock hand-overs, into one
 * order for their process.
 *
 * Each buffer is decoded on its own. A ordered event is applied once every buffer of the process
 * has been drained past its stamp. That gives the order of causes, provided that a provider writes
 * an event before doing what another thread can see (a free, an unlock) and stamps one after what
 * it saw.
 *
 * Ordered events of one process are applied one at a time, so what they share needs no further
 * lock. */
#ifndef MANAGER_STATE_SEQUENCER_H
#define MANAGER_STATE_SEQUENCER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct process_state;

struct ordered_event {
    uint64_t ticks;
    uint64_t time;
    void (*apply)(struct process_state *process, const struct ordered_event *ordered);
    uint64_t words[2]; /* these two are `apply`'s own */
    void *pointer;
};

struct sequencer {
    GMutex lock;
    GArray *pending; /* of struct ordered_event, in order */
};

void sequencer_init(struct sequencer *sequencer);
void sequencer_clear(struct sequencer *sequencer);

/* Both with the lock held. `ordered_events` are one buffer's, in the order in which it wrote them.
 */
void sequencer_add(struct sequencer *sequencer, const GArray *ordered_events);
void sequencer_apply_until(struct sequencer *sequencer, struct process_state *process,
                           uint64_t ticks);

#endif
