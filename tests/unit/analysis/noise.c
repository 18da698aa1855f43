#include <criterion/criterion.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/views/noise.h"

#define MS UINT64_C(1000000)

/* One thread that runs one function. Its calls are alike, but for `tail_ns` in one of them. */
struct run {
    uint64_t calls, each_ns, tail_ns;
    uint64_t waiting_ns, preempted_ns, stall_ns; /* besides */
    uint64_t others_preempted_ns;
    uint64_t unsampled_ns; /* a part of `tail_ns` */
    uint64_t hook_ps;
    uint64_t leaked_bytes, heap_sample_bytes;
};

static struct profile *profile_of(struct run run)
{
    struct profile *profile = profile_new();
    struct profile_builder *builder = profile_builder_new(profile);
    const uint64_t running_ns = run.calls * run.each_ns + run.tail_ns;
    const uint64_t ns = running_ns + run.waiting_ns + run.preempted_ns + run.stall_ns;
    struct profile_function function = {
        {"work", .module = PROFILE_NONE},
        run.calls,
        ns,
        ns,
        .durations = {histogram_bucket(run.each_ns), 1, &run.calls},
        .stall_self_ns = run.stall_ns,
        .off_cpu_ns = {
            [OFF_CPU_LOCK] = run.waiting_ns, [OFF_CPU_RUNNABLE] = run.preempted_ns + run.stall_ns}};
    struct profile_thread thread = {1, 1, .lifetime_ns = ns + run.others_preempted_ns};

    memcpy(thread.off_cpu_ns, function.off_cpu_ns, sizeof thread.off_cpu_ns);
    thread.off_cpu_ns[OFF_CPU_RUNNABLE] += run.others_preempted_ns;
    profile_builder_add(builder, SCHEMA_FUNCTIONS, &function);
    profile_builder_add(builder, SCHEMA_THREADS, &thread);
    profile_builder_add(builder, SCHEMA_SAMPLES,
                        &(struct profile_sample){PROFILE_NONE, 1, running_ns - run.unsampled_ns});
    profile_builder_add(
        builder, SCHEMA_ALLOCATIONS,
        &(struct profile_allocation){1, PROFILE_NONE, .leaked_bytes = run.leaked_bytes});
    profile_builder_free(builder);
    profile->run.has_scheduling = true;
    profile->run.probe_inside_ps = run.hook_ps;
    profile->run.heap_sample_bytes = run.heap_sample_bytes;
    return profile;
}

/* The change of the whole run in percent, or 0 if it is noise. */
static int change_in(enum measure_id measure, struct run first, struct run second)
{
    struct profile *before = profile_of(first), *after = profile_of(second);
    GPtrArray *functions = compare_profiles(before, after);
    const struct compared_function total = compared_total(functions, before, after);
    const struct noise noise = noise_of(before, after, &total, (struct floors){0});
    const struct change change = change_of(&total, measure, &noise);

    g_ptr_array_unref(functions);
    profile_free(before);
    profile_free(after);
    return change.is_noise ? 0 : (int)(compared_change(change.values) + 0.5);
}

#define RUN(...) ((struct run){__VA_ARGS__})
#define SLOWDOWN(before, after) change_in(MEASURE_TIME, before, after)

Test(noise, preemption_and_stalls_come_off_once)
{
    const struct run quiet = {1, 100 * MS};

    cr_expect_eq(SLOWDOWN(quiet, RUN(1, 100 * MS, .preempted_ns = 300 * MS, .stall_ns = 50 * MS)),
                 0);
    cr_expect_eq(SLOWDOWN(quiet, RUN(1, 130 * MS, .preempted_ns = 300 * MS, .stall_ns = 50 * MS)),
                 30);
    cr_expect_eq(SLOWDOWN(RUN(1, 100 * MS, .preempted_ns = 300 * MS), RUN(1, 130 * MS)), 30);
}

Test(noise, a_quiet_machine_excuses_nothing)
{
    cr_expect_eq(SLOWDOWN(RUN(1, 10 * MS), RUN(1, 13 * MS)), 30);
    cr_expect_eq(SLOWDOWN(RUN(1, 10 * MS), RUN(1, 13 * MS, .preempted_ns = 10 * MS)), 0);
}

Test(noise, typical_calls_show_through_an_interruption)
{
    const struct run usual = {10000, 1023}, interrupted = {10000, 1023, 15 * MS};

    cr_expect_eq(SLOWDOWN(usual, interrupted), 0);
    cr_expect_geq(SLOWDOWN(interrupted, RUN(10000, 1330)), 30);
    cr_expect_geq(SLOWDOWN(interrupted, RUN(13000, 1023)), 30);
    cr_expect_eq(SLOWDOWN(usual, RUN(10000, 1024)), 0, "the edge of a bucket");
    cr_expect_geq(SLOWDOWN(usual, RUN(10000, 1023, 30 * MS)), 290, "a slow call of its own");
}

Test(noise, time_without_samples_was_stolen)
{
    cr_expect_eq(SLOWDOWN(RUN(1, 100 * MS), RUN(1, 100 * MS, 60 * MS, .unsampled_ns = 60 * MS)), 0);
    cr_expect_eq(SLOWDOWN(RUN(1, 100 * MS), RUN(1, 100 * MS, 60 * MS)), 60);
}

Test(noise, waiting_counts_unless_it_may_be_for_a_preempted_thread)
{
    const struct run usual = {1, MS, .waiting_ns = 99 * MS};

    cr_expect_eq(SLOWDOWN(usual, RUN(1, MS, .waiting_ns = 129 * MS)), 30);
    cr_expect_eq(
        SLOWDOWN(usual, RUN(1, MS, .waiting_ns = 129 * MS, .others_preempted_ns = 40 * MS)), 0);
}

Test(noise, the_hooks_show_a_slower_machine)
{
    const struct run usual = {1, 100 * MS, .hook_ps = 20000};

    cr_expect_eq(SLOWDOWN(usual, RUN(1, 120 * MS, .hook_ps = 22000)), 0);
    cr_expect_eq(SLOWDOWN(usual, RUN(1, 150 * MS, .hook_ps = 22000)), 50);
}

Test(noise, a_sampled_heap_has_its_error)
{
    const struct run exact = {1, MS, .leaked_bytes = 1000};
    const struct run sampled = {1, MS, .leaked_bytes = 1000, .heap_sample_bytes = 100};
    struct run more = sampled;

    cr_expect_eq(change_in(MEASURE_LEAKED, exact, RUN(1, MS, .leaked_bytes = 1500)), 50);
    more.leaked_bytes = 1500;
    cr_expect_eq(change_in(MEASURE_LEAKED, sampled, more), 0);
    more.leaked_bytes = 4000;
    cr_expect_eq(change_in(MEASURE_LEAKED, sampled, more), 300);
}
