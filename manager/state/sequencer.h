/* Puts the events that threads must agree on, such as allocations and unlocks, into one order for
 * their process.
 *
 * Each buffer is decoded on its own. An ordered event is applied once every buffer of the process
 * has been drained past its stamp. That is the order of cause and effect, on two conditions. A
 * thread writes an event before it does what others can see, such as a free or an unlock. And it
 * stamps an event after all that it has seen of other threads, with ticks_fence.
 *
 * A process's ordered events are applied one at a time under the sequencer's lock, so what they
 * share needs no other lock. */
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
    uint64_t words[2]; /* `words` and `pointer` are for `apply` */
    void *pointer;
};

struct sequencer {
    GMutex lock;
    GArray *pending; /* of struct ordered_event, in order */
};

void sequencer_init(struct sequencer *sequencer);
void sequencer_clear(struct sequencer *sequencer);

/* The caller holds the lock for both of these. `ordered_events` are one buffer's, in the order in
 * which they were written. */
void sequencer_add(struct sequencer *sequencer, const GArray *ordered_events);
void sequencer_apply_until(struct sequencer *sequencer, struct process_state *process,
                           uint64_t ticks);

#endif
