/* Which CPUs are online. A virtual machine may have hundreds of possible CPUs and use two. */
#ifndef MANAGER_PERF_ONLINE_CPUS_H
#define MANAGER_PERF_ONLINE_CPUS_H

#include <glib.h>

/* Returns a new array of int, in ascending order. Without /sys it holds every possible CPU. */
GArray *online_cpus(void);

#endif
