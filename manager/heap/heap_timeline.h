/* What a process's memory puts on the timeline: counters, and objects for large or leaked blocks.
 * It serves one thread at a time. */
#ifndef MANAGER_HEAP_HEAP_TIMELINE_H
#define MANAGER_HEAP_HEAP_TIMELINE_H

#include "manager/heap/heap.h"
#include "manager/state/recording.h"

enum { LARGE_BLOCK_BYTES = 1 << 20 };

struct heap_timeline {
    struct recording *recording;
    struct process_info *process;
    struct track *track; /* NULL until the first event */
};

void heap_timeline_clear(struct heap_timeline *timeline);

/* How many spans each counter of one process may have. */
size_t heap_counter_spans(const struct recording *recording);

void heap_timeline_add_large_block(struct heap_timeline *timeline, uint64_t address, uint64_t size,
                                   const struct stack *stack);

/* These two are for when the process has ended. */
void heap_timeline_add_leaks(struct heap_timeline *timeline, struct heap *heap);
void heap_timeline_add_counter(struct heap_timeline *timeline, const char *name,
                               const struct series *series);

#endif
