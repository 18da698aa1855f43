/* The resident size of a process, read from /proc on the main loop's timer. Shared memory is left
 * out, because the session's buffers are in it. */
#ifndef MANAGER_HEAP_RESIDENT_H
#define MANAGER_HEAP_RESIDENT_H

#include "manager/timeline/series.h"

struct provider;

struct resident {
    struct provider *provider;
    struct series counter;
    uint64_t high_water; /* the kernel's, at the last reading */
    guint timer;
};

struct resident *resident_new(struct provider *provider, size_t counter_spans);
void resident_free(struct resident *resident);

void resident_read(struct resident *resident);

#endif
