/* What HEAP_FAMILY keeps for one process, from its fork or exec to its end. */
#ifndef MANAGER_HEAP_PROCESS_MEMORY_H
#define MANAGER_HEAP_PROCESS_MEMORY_H

#include "manager/heap/heap_timeline.h"
#include "manager/heap/resident.h"

struct process_memory {
    const struct intervals *intervals;
    bool is_sampled;

    /* Under the sequencer's lock, until the process ends. */
    struct heap *heap;
    struct heap_timeline timeline;

    struct resident *resident; /* the main thread's; NULL once the process has ended */
};

static inline struct process_memory *memory_of(const struct process_state *process)
{
    return process->families[FAMILY_HEAP];
}

/* Callbacks of the family. A child inherits the blocks that its parent's sequencer has applied. */
void *process_memory_new(struct process_state *process, struct process_state *parent);
void process_memory_free(void *state);
void process_memory_end(struct process_state *process, const struct process_end *end);

/* The process's heap, ready for an event at `time`. If recording has stopped and started again by
 * then, the live blocks are forgotten, since any of them may have been freed meanwhile. */
struct heap *process_heap_at(struct process_state *process, uint64_t time);

/* Finds the live block that holds `address`, and gives the stack that allocated it, its size and
 * the offset in it. Returns false if none is known. The sequencer's lock must be held. */
bool heap_origin_of(struct process_state *process, uint64_t address, const struct stack **stack,
                    uint64_t *size, uint64_t *offset);

#endif
