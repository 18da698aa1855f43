/* Rebuilds a track's stack from its entries and exits, and counts each call as it ends. Every call
 * is counted in the borrowed shard, and one that is long enough also goes to the timeline.
 *
 * A track is attached to a shard only for the length of a drain. So any worker can take any thread,
 * and a fiber can move between threads. */
#ifndef MANAGER_STATE_CALL_STACK_H
#define MANAGER_STATE_CALL_STACK_H

#include "manager/state/process_state.h"

/* Deeper calls are counted as lost. It takes a stack of at least 32 MiB to get there. */
enum { MAX_STACK_DEPTH = 1 << 21 };

struct call_stack {
    /* The caller sets these. */
    struct process_state *process;
    struct profile_shard *shard;
    uint64_t ticks; /* a moment in the shard's present map generation */
    uint64_t min_duration_ns;

    struct timeline *timeline;
    const struct value_store *values;
    struct track *track;       /* NULL while none is attached */
    uint64_t outermost_before; /* the shard's time in outermost calls when it was attached */
    struct node **guess;       /* where the node of the next call is expected */
    struct call *next_kept;    /* in the shard's batch */
    uint64_t too_deep_to_show, too_deep_to_count;
};

void call_stack_attach(struct call_stack *stack, struct track *track);
void call_stack_detach(struct call_stack *stack);

/* The time to give an event that the clock puts at `ns`: later than all before it on the track.
 * Perfetto cannot nest slices that start together, and time must not run backwards between
 * cores. */
static inline uint64_t next_time(uint64_t previous, uint64_t ns)
{
    return ns > previous ? ns : previous + 1;
}

/* These happen at the track's `time`. */
void call_stack_enter(struct call_stack *stack, uint64_t address);
void call_stack_exit(struct call_stack *stack, uint64_t address);
void call_stack_unwind_to(struct call_stack *stack, uint64_t depth, uint16_t call_flags);

/* Makes the stack `depth` deep, with these functions outermost. Calls that it has to open are
 * marked as inherited: their time counts from now on, but they are not counted as calls. Returns
 * how many open calls it left as they were. */
size_t call_stack_become(struct call_stack *stack, const uint64_t *addresses, size_t count,
                         uint64_t depth);

/* The open calls have just spent this long waiting for the manager. */
void call_stack_add_stall(struct call_stack *stack, uint64_t ns);

/* The innermost call has just spent this long off the CPU. */
void call_stack_add_off_cpu(struct call_stack *stack, enum off_cpu_kind kind, uint64_t ns);

/* The fast path. It takes slots for as long as they are ordinary entries and exits of this
 * generation, stamped within `window`. Returns the first slot that it did not take. */
const struct slot *call_stack_run(struct call_stack *stack, const struct time_piece *window,
                                  uint8_t generation, const struct slot *slot,
                                  const struct slot *end);

#endif
