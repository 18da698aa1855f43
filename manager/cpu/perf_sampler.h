/* Samples of the CPU clock from perf_event_open, each with the thread's registers and the innermost
 * part of its stack. They are unwound as they are read, and only their stacks are kept. */
#ifndef MANAGER_CPU_PERF_SAMPLER_H
#define MANAGER_CPU_PERF_SAMPLER_H

#include "manager/cpu/sample_log.h"
#include "manager/perf/perf_follower.h"
#include "manager/perf/task_log.h"
#include "manager/unwind/sample_unwinder.h"

/* The context of PERF_SAMPLER. */
struct perf_sampler {
    uint64_t period_ns;
    struct sample_unwinder *unwinder;
    struct diagnostics *diagnostics;
    void (*on_sample)(void *context, const struct cpu_sample *sample);
    void *context;
    struct task_log *tasks;
    _Atomic bool rules_out_timer; /* the program does not run our library */
    _Atomic bool sees_kernel;     /* a result */
};

extern const struct perf_source PERF_SAMPLER;

#endif
