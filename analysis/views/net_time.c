#include "analysis/views/net_time.h"

#include "analysis/views/corrected.h"
#include "analysis/views/time_parts.h"
#include "base/units.h"

/* Typical calls are the fastest nine in ten. If those are long, too many of them are preempted. */
enum { TYPICAL_PERCENT = 90, LEAST_TYPICAL_CALLS = 100, LONGEST_TYPICAL_NS = NS_PER_MS / 10 };

static uint64_t less(uint64_t ns, uint64_t part)
{
    return ns - MIN(ns, part);
}

/* A wait for the manager is seen as preemption or as blocking, so it must not be taken off twice.
 */
static struct net_time net_time_of(const struct profile_function *function, uint64_t corrected_ns)
{
    const struct time_parts parts = time_parts_of(function->self_ns, function->off_cpu_ns);
    const uint64_t stall_ns = function->stall_self_ns;
    const uint64_t blocked_stall_ns = MIN(stall_ns, parts.off_cpu_ns[OFF_CPU_OTHER]);
    const uint64_t preempted_ns =
        less(parts.off_cpu_ns[OFF_CPU_RUNNABLE], stall_ns - blocked_stall_ns);

    return (struct net_time){less(corrected_ns, preempted_ns), parts.waiting_ns - blocked_stall_ns,
                             less(function->self_ns - corrected_ns, stall_ns)};
}

/* It errs upward within the histogram's buckets. Since it is never above the true sum, calls that
 * lie on the edge of a bucket do not seem to change. */
static void find_typical(const struct profile *profile, const struct profile_function *function,
                         struct net_time *time)
{
    time->has_typical =
        function->nested_calls == 0 && function->calls >= LEAST_TYPICAL_CALLS &&
        histogram_percentile(&function->durations, TYPICAL_PERCENT) <= LONGEST_TYPICAL_NS;
    if (!time->has_typical)
        return;
    const double each_ns = histogram_mean_of_fastest(&function->durations, TYPICAL_PERCENT) -
                           (double)profile->run.probe_inside_ps / 1000;
    const double all_ns = MAX(each_ns, 0) * (double)function->calls;
    time->typical_ns = all_ns < (double)time->ns ? (uint64_t)all_ns : time->ns;
}

static uint64_t share_of(uint64_t whole, uint64_t part_ns, uint64_t self_ns)
{
    return (uint64_t)((unsigned __int128)whole * MIN(part_ns, self_ns) / MAX(self_ns, 1));
}

/* Each path of a muted function takes its share to the nearest caller that is not muted. */
static void give_to_callers(const struct profile *profile, const bool *muted,
                            struct net_time *times)
{
    g_autofree struct net_time *own = g_memdup2(times, profile->functions->len * sizeof *times);
    g_autofree uint32_t *heirs = g_new(uint32_t, profile->nodes->len);

    for (unsigned i = 0; i < profile->nodes->len; i++) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        const uint32_t id = node->function;
        heirs[i] = id != PROFILE_FOLDED && !muted[id] ? id
                   : node->parent == PROFILE_NONE     ? PROFILE_NONE
                                                      : heirs[node->parent];
        if (id == PROFILE_FOLDED || !muted[id] || heirs[i] == PROFILE_NONE)
            continue;
        const uint64_t self_ns = PROFILE_ROW(profile->functions, function, id)->self_ns;
        const uint64_t ns = MIN(share_of(own[id].ns, node->self_ns, self_ns), times[id].ns);
        const uint64_t hooks_ns =
            MIN(share_of(own[id].hooks_ns, node->self_ns, self_ns), times[id].hooks_ns);
        times[id].ns -= ns;
        times[id].hooks_ns -= hooks_ns;
        times[heirs[i]].ns += ns;
        times[heirs[i]].hooks_ns += hooks_ns;
    }
}

struct net_time *net_times(const struct profile *profile, const bool *muted)
{
    g_autofree struct corrected *corrected = corrected_functions(profile);
    struct net_time *times = g_new(struct net_time, profile->functions->len);

    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        times[i] = net_time_of(function, corrected[i].self_ns);
        if (!muted[i])
            find_typical(profile, function, &times[i]);
    }
    give_to_callers(profile, muted, times);
    return times;
}

static struct time_parts parts_of_threads(const struct profile *profile)
{
    uint64_t lifetime_ns = 0, off_cpu_ns[OFF_CPU_KINDS] = {0};

    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        lifetime_ns += thread->lifetime_ns;
        for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
            off_cpu_ns[kind] += thread->off_cpu_ns[kind];
    }
    return time_parts_of(lifetime_ns, off_cpu_ns);
}

uint64_t profile_preempted_ns(const struct profile *profile)
{
    return parts_of_threads(profile).off_cpu_ns[OFF_CPU_RUNNABLE];
}

/* If the kernel was not sampled, its time could not be told from stolen time. */
static bool samples_cover_running(const struct profile *profile)
{
    for (unsigned i = 0; i < profile->notes->len; i++)
        if (PROFILE_ROW(profile->notes, note, i)->lost > 0)
            return false;
    return profile->run.has_scheduling && !profile->run.samples_omit_kernel &&
           !profile->run.window_only && profile_sampled_ns(profile) > 0;
}

uint64_t profile_stolen_ns(const struct profile *run, const struct profile *other)
{
    if (!samples_cover_running(run) || !samples_cover_running(other))
        return 0;
    const unsigned __int128 expected_ns = (unsigned __int128)parts_of_threads(other).running_ns *
                                          profile_sampled_ns(run) / profile_sampled_ns(other);
    const uint64_t running_ns = parts_of_threads(run).running_ns;
    return expected_ns < running_ns ? running_ns - (uint64_t)expected_ns : 0;
}
