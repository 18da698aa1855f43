#include "manager/cpu/cpu_samples.h"

#include "base/units.h"
#include "manager/cpu/perf_sampler.h"
#include "manager/state/coverage.h"
#include "manager/util/locked.h"
#include "support/budget_policy.h"

enum { SHARE_PER_THOUSAND = 100, MAX_POINTS = 4 << 20 };

struct cpu_samples {
    const struct settings *settings;
    struct perf_sampler sampler;
    struct perf_follower *follower;

    GMutex lock; /* it comes after the follower's */
    struct sample_log *log;
};

static uint64_t room_within(uint64_t budget)
{
    return MIN(budget_share(budget, SHARE_PER_THOUSAND), MAX_POINTS);
}

void cpu_samples_add(struct cpu_samples *samples, const struct cpu_sample *sample)
{
    LOCKED(&samples->lock);

    sample_log_add(samples->log, sample);
}

static void on_sample(void *samples, const struct cpu_sample *sample)
{
    cpu_samples_add(samples, sample);
}

static void *cpu_samples_new(struct recording *recording)
{
    const struct settings *settings = recording_settings(recording);
    struct diagnostics *diagnostics = recording_diagnostics(recording);
    struct cpu_samples *samples = g_new0(struct cpu_samples, 1);

    samples->settings = settings;
    samples->sampler = (struct perf_sampler){
        settings->sample_hz ? NS_PER_SECOND / settings->sample_hz : 0,
        sample_unwinder_new(recording_symbols(recording),
                            patch_plans_places(recording_patch_plans(recording)), diagnostics),
        diagnostics,
        on_sample,
        samples,
        task_log_new()};
    samples->follower = perf_follower_new(&PERF_SAMPLER, &samples->sampler);
    samples->log = sample_log_new(room_within(settings->budget), settings->mode == MODE_CIRCULAR);
    return samples;
}

static void cpu_samples_free(void *state)
{
    struct cpu_samples *samples = state;

    perf_follower_free(samples->follower);
    sample_log_free(samples->log);
    sample_unwinder_free(samples->sampler.unwinder);
    task_log_free(samples->sampler.tasks);
    g_free(samples);
}

void cpu_samples_follow(struct cpu_samples *samples, pid_t pid)
{
    if (samples->settings->sample_hz > 0 && samples->settings->sampler == SAMPLER_PERF)
        perf_follower_add(samples->follower, pid);
}

void cpu_samples_observe(struct cpu_samples *samples, pid_t pid)
{
    samples->sampler.rules_out_timer = true;
    cpu_samples_follow(samples, pid);
}

struct task_log *cpu_samples_tasks(struct cpu_samples *samples)
{
    perf_follower_read(samples->follower);
    return samples->sampler.tasks;
}

void cpu_samples_stop(struct cpu_samples *samples)
{
    perf_follower_stop(samples->follower);
}

bool cpu_samples_delay_exit(const struct cpu_samples *samples)
{
    return perf_follower_delays_exit(samples->follower);
}

static void describe_sampler(const struct cpu_samples *samples, struct profile *profile)
{
    const bool is_perf = samples->settings->sampler == SAMPLER_PERF;

    profile->run.sampler = profile_intern(profile, is_perf ? "perf" : "timer");
    profile->run.sample_period_ns = samples->sampler.period_ns;
    profile->run.samples_omit_kernel = is_perf && !samples->sampler.sees_kernel;
}

void cpu_samples_offer(struct cpu_samples *samples, struct recent_rows *rows,
                       struct profile *profile)
{
    perf_follower_read(samples->follower);
    LOCKED(&samples->lock);

    sample_log_offer(samples->log, samples->sampler.period_ns, rows);
    if (sample_log_kept(samples->log) > 0)
        describe_sampler(samples, profile);
}

static void before_fork(void *state)
{
    perf_follower_before_fork(((struct cpu_samples *)state)->follower);
}

static void after_fork(void *state, bool is_copy)
{
    perf_follower_after_fork(((struct cpu_samples *)state)->follower, is_copy);
}

static void flush(struct recording *recording)
{
    struct cpu_samples *samples = cpu_samples_of(recording);

    if (!perf_follower_finish(samples->follower))
        recording_note(recording, "samples are missing for CPUs that came online during the run",
                       0);
    sample_log_finish(samples->log, coverage_start(recording),
                      room_within(recording_budget(recording)));
}

/* After the flush nothing else changes the log, so these two need no lock. */

/* The budget may have been lowered since, to fit the disk. */
static uint64_t count_points(struct recording *recording)
{
    struct sample_log *log = cpu_samples_of(recording)->log;

    sample_log_finish(log, 0, room_within(recording_budget(recording)));
    return sample_log_kept(log);
}

static void export(struct recording *recording, struct profile *profile)
{
    const struct cpu_samples *samples = cpu_samples_of(recording);

    sample_log_export(samples->log, recording_symbols(recording), samples->sampler.period_ns,
                      profile);
    if (profile->samples->len > 0)
        describe_sampler(samples, profile);
}

const struct event_family CPU_SAMPLE_FAMILY = {
    .create = cpu_samples_new,
    .destroy = cpu_samples_free,
    .before_fork = before_fork,
    .after_fork = after_fork,
    .flush = flush,
    .count_records = count_points,
    .export = export,
};
