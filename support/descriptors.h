/* Keeps some descriptors free, for reading symbols, admitting a process and writing the trace.
 *
 * The kernel hands out the lowest free number. So if everything that can do without a descriptor
 * gives up those near the limit, they stay free with no counting. */
#ifndef SUPPORT_DESCRIPTORS_H
#define SUPPORT_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/resource.h>

enum { RESERVED_DESCRIPTORS = 12 };

static inline rlim_t descriptor_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

static inline bool descriptor_may_be_kept(int fd)
{
    return (rlim_t)fd + RESERVED_DESCRIPTORS < descriptor_limit();
}

#endif
