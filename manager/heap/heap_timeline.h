/* What a process's memory puts on the timeline: counters, and objects for blocks. */
#ifndef MANAGER_HEAP_HEAP_TIMELINE_H
#define MANAGER_HEAP_HEAP_TIMELINE_H

#include "manager/heap/heap.h"
#include "manager/processes/provider.h"

enum { LARGE_BLOCK_BYTES = 1 << 20 };

/* How many spans a counter of one process may have. */
size_t heap_counter_spans(const struct recording *recording);

void heap_timeline_add_large_block(struct provider *provider, uint64_t address, uint64_t size,
                                   const struct stack *stack);

/* For when the process has ended. */
void heap_timeline_add_leaks(struct provider *provider);
void heap_timeline_add_counter(struct provider *provider, const char *name,
                               const struct series *series);

#endif
