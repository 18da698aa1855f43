/* How much more memory the manager can take before an allocation fails or the kernel kills a
 * process. Safe on any thread. */
#ifndef MANAGER_UTIL_MEMORY_ROOM_H
#define MANAGER_UTIL_MEMORY_ROOM_H

#include <stdint.h>

struct memory_room {
    uint64_t bytes;
    const char *limit; /* the tightest, in words that follow "memory ran short" */
};

/* Reads the limits on address space and data, those of the manager's cgroup and its ancestors, and
 * the machine's available memory. /proc and /sys are looked for under `root`, which is usually
 * empty. What cannot be read is taken to be no limit. */
struct memory_room memory_room_read(const char *root);

/* For a table of `bytes` that may go on growing. Returns NULL if there is room for it to double,
 * and then for the calls. Otherwise it returns the name of the limit. */
const char *memory_shortage(uint64_t bytes);

/* Call it before the first thread starts. Under a limit on address space or data, it keeps malloc
 * from reserving 64 MiB for each thread, and lets all threads reuse what one frees. */
void memory_fit_limits(void);

/* Gives freed memory back to the kernel. */
void memory_give_back(void);

#endif
