/* The events of SAMPLER=timer. It interns their stacks, and hands them to cpu_samples.h. */
#ifndef MANAGER_CPU_TIMER_SAMPLES_H
#define MANAGER_CPU_TIMER_SAMPLES_H

#include "manager/state/event_family.h"

extern const struct event_family TIMER_SAMPLE_FAMILY;

#endif
