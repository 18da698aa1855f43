/* A function's self time or a thread's lifetime, split into running, waiting and runnable. */
#ifndef ANALYSIS_VIEWS_TIME_PARTS_H
#define ANALYSIS_VIEWS_TIME_PARTS_H

#include "analysis/profile/profile.h"

struct time_parts {
    uint64_t running_ns;
    uint64_t waiting_ns; /* the sum of the kinds of waiting */
    uint64_t off_cpu_ns[OFF_CPU_KINDS];
};

/* The parts add up to `whole_ns`, whatever a stored trace says. */
static inline struct time_parts time_parts_of(uint64_t whole_ns,
                                              const uint64_t off_cpu_ns[OFF_CPU_KINDS])
{
    struct time_parts parts = {whole_ns};

    for (int kind = 0; kind < OFF_CPU_KINDS; kind++) {
        parts.off_cpu_ns[kind] = MIN(off_cpu_ns[kind], parts.running_ns);
        parts.running_ns -= parts.off_cpu_ns[kind];
    }
    parts.waiting_ns = whole_ns - parts.running_ns - parts.off_cpu_ns[OFF_CPU_RUNNABLE];
    return parts;
}

#endif
