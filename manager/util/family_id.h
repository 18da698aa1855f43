/* The families of events (see state/event_family.h). A recording, a process and a track each have a
 * slot for every family, indexed by these. Families are flushed and exported in this order. */
#ifndef MANAGER_UTIL_FAMILY_ID_H
#define MANAGER_UTIL_FAMILY_ID_H

enum family_id {
    FAMILY_CALLS,
    FAMILY_VALUES,
    FAMILY_THREADS,
    FAMILY_PROCESSES,
    FAMILY_THREAD_FLOWS,
    FAMILY_FIBERS,
    FAMILY_WAITS,
    FAMILY_IO,
    FAMILY_POLLED_WAITS,
    FAMILY_HEAP,
    FAMILY_SYSLOG,
    FAMILY_ANNOTATIONS,
    FAMILY_DURATIONS,
    FAMILY_ASYNC,
    FAMILY_FLOWS,
    FAMILY_COUNTERS,
    FAMILY_TRIGGERS,
    FAMILY_SCHEDULING,
    FAMILY_CPU_SAMPLES,
    FAMILY_TIMER_SAMPLES,
    FAMILY_MMAP,
    FAMILY_RESIDENT_PEAK,
    FAMILY_COVERAGE, /* last, since its flush moves the start of the run */
    FAMILY_COUNT,
};

#endif
