#include "manager/events/families.h"

#include "manager/annotations/annotation_events.h"
#include "manager/annotations/async.h"
#include "manager/annotations/counters.h"
#include "manager/annotations/durations.h"
#include "manager/annotations/flows.h"
#include "manager/annotations/slow_spans.h"
#include "manager/cpu/cpu_samples.h"
#include "manager/cpu/timer_samples.h"
#include "manager/events/call_events.h"
#include "manager/events/fibers.h"
#include "manager/events/process_events.h"
#include "manager/events/syslog_events.h"
#include "manager/events/thread_events.h"
#include "manager/events/thread_flows.h"
#include "manager/events/value_events.h"
#include "manager/heap/heap_events.h"
#include "manager/heap/resident_peak.h"
#include "manager/mmap/mmap_events.h"
#include "manager/sched/scheduling.h"
#include "manager/state/coverage.h"
#include "manager/waits/blocking_events.h"
#include "manager/waits/io_profile.h"
#include "manager/waits/poll_log.h"

const struct event_family *const EVENT_FAMILIES[FAMILY_COUNT] = {
    [FAMILY_CALLS] = &CALL_FAMILY,
    [FAMILY_VALUES] = &VALUE_FAMILY,
    [FAMILY_THREADS] = &THREAD_FAMILY,
    [FAMILY_PROCESSES] = &PROCESS_FAMILY,
    [FAMILY_THREAD_FLOWS] = &THREAD_FLOW_FAMILY,
    [FAMILY_FIBERS] = &FIBER_FAMILY,
    [FAMILY_WAITS] = &WAIT_FAMILY,
    [FAMILY_IO] = &IO_FAMILY,
    [FAMILY_POLLED_WAITS] = &POLLED_WAIT_FAMILY,
    [FAMILY_HEAP] = &HEAP_FAMILY,
    [FAMILY_SYSLOG] = &SYSLOG_FAMILY,
    [FAMILY_ANNOTATIONS] = &ANNOTATION_FAMILY,
    [FAMILY_DURATIONS] = &DURATION_FAMILY,
    [FAMILY_ASYNC] = &ASYNC_FAMILY,
    [FAMILY_FLOWS] = &FLOW_FAMILY,
    [FAMILY_COUNTERS] = &COUNTER_FAMILY,
    [FAMILY_TRIGGERS] = &TRIGGER_FAMILY,
    [FAMILY_SCHEDULING] = &SCHEDULING_FAMILY,
    [FAMILY_CPU_SAMPLES] = &CPU_SAMPLE_FAMILY,
    [FAMILY_TIMER_SAMPLES] = &TIMER_SAMPLE_FAMILY,
    [FAMILY_MMAP] = &MMAP_FAMILY,
    [FAMILY_RESIDENT_PEAK] = &RESIDENT_PEAK_FAMILY,
    [FAMILY_COVERAGE] = &COVERAGE_FAMILY,
};
