/* The process with the highest peak of resident size, and its row in the profile. The peak is the
 * kernel's own, so it covers the whole life of the process. For the main thread. */
#ifndef MANAGER_HEAP_RESIDENT_PEAK_H
#define MANAGER_HEAP_RESIDENT_PEAK_H

#include "manager/state/process_state.h"

extern const struct event_family RESIDENT_PEAK_FAMILY;

/* What /proc says of a process, in bytes. */
struct resident_reading {
    uint64_t size, peak;
    uint64_t file, shared; /* parts of `size` */
    bool is_last;          /* the process or the trace ends here, so the peak is final */
};

void resident_peak_add(const struct process_state *process, const struct resident_reading *reading);

/* Gives the peaks of the heap and of the anonymous mappings of a process that has ended. */
void resident_peak_explain(const struct process_state *process, uint64_t heap_bytes,
                           uint64_t mapped_bytes);

/* Gives the peak that the parent of the session's first process got from the kernel after its
 * death. That also covers the children that the process waited for. */
void resident_peak_of_dead_root(struct recording *recording, uint64_t bytes);

#endif
