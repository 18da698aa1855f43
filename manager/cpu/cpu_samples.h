/* The family of stack samples. For the main thread, except cpu_samples_add, which is safe on any.
 */
#ifndef MANAGER_CPU_CPU_SAMPLES_H
#define MANAGER_CPU_CPU_SAMPLES_H

#include "manager/cpu/sample_log.h"
#include "manager/perf/task_log.h"
#include "manager/state/recording.h"

struct cpu_samples;

extern const struct event_family CPU_SAMPLE_FAMILY;

static inline struct cpu_samples *cpu_samples_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_CPU_SAMPLES);
}

/* Samples the process's threads with perf, and all that they start, if the settings ask for that.
 * It takes effect a moment later. */
void cpu_samples_follow(struct cpu_samples *samples, pid_t pid);

/* The same for a process that does not run our library. */
void cpu_samples_observe(struct cpu_samples *samples, pid_t pid);

/* The threads that perf has followed so far. */
struct task_log *cpu_samples_tasks(struct cpu_samples *samples);

/* Stops following all threads, until cpu_samples_follow is called again. */
void cpu_samples_stop(struct cpu_samples *samples);

/* The sample's stack must live until the recording is reset. */
void cpu_samples_add(struct cpu_samples *samples, const struct cpu_sample *sample);

/* See perf_follower_delays_exit. */
bool cpu_samples_delay_exit(const struct cpu_samples *samples);

/* Offers the samples so far, and says in the profile how they were taken. */
void cpu_samples_offer(struct cpu_samples *samples, struct recent_rows *rows,
                       struct profile *profile);

#endif
