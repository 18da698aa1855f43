#include "analysis/views/noise.h"

#include "analysis/views/net_time.h"
#include "base/units.h"

enum { NOISE_NS = NS_PER_MS, NOISE_PARTS_OF_RUN = 100, NOISE_PARTS_OF_HOOKS = 10 };
enum { NOISE_DEVIATIONS = 3, NOISE_RESIDENT_BYTES = 1 << 20 };

/* A hypervisor may take a processor away for about this long, unseen by the kernel. */
enum { INTERRUPTION_NS = 20 * NS_PER_MS };

/* The hooks do the same work in every run, so their cost shows the speed of the machine. They are
 * timed at their best, so the rest may have slowed down three times as much, or by a fifth more. */
static double slowness_of(const struct profile_run *run, const struct profile_run *other)
{
    const double cost = (double)run->probe_inside_ps + (double)run->probe_outside_ps;
    const double others = (double)other->probe_inside_ps + (double)other->probe_outside_ps;

    if (others == 0 || cost <= others || !run->patch != !other->patch)
        return 0;
    const double slowdown = cost / others - 1;
    return 1 - 1 / (1 + MIN(3 * slowdown, slowdown + 0.2));
}

struct noise noise_of(const struct profile *before, const struct profile *after,
                      const struct compared_function *total, struct floors floors)
{
    return (struct noise){
        floors,
        total->values[MEASURE_TIME][BEFORE] + total->hooks_ns[BEFORE],
        total->values[MEASURE_CPU][BEFORE],
        {profile_stolen_ns(before, after), profile_stolen_ns(after, before)},
        {profile_preempted_ns(before), profile_preempted_ns(after)},
        {before->run.heap_sample_bytes, after->run.heap_sample_bytes},
        {slowness_of(&before->run, &after->run), slowness_of(&after->run, &before->run)},
    };
}

uint64_t noise_least_ns(const struct noise *noise)
{
    return MAX(noise->run_ns / NOISE_PARTS_OF_RUN, NOISE_NS);
}

static uint64_t running_ns_of(const struct compared_function *function, enum side side)
{
    const uint64_t ns = function->values[MEASURE_TIME][side];

    return ns - MIN(ns, function->waiting_ns[side]);
}

/* How much of the time outside typical calls the machine may have caused. All stolen time may have
 * fallen on this function, and it may have waited for whichever thread was preempted. The hooks'
 * page faults and cache misses are not in their measured cost. An unseen interruption is allowed
 * for if the machine was busy, or if typical calls would still show a slowdown. */
static uint64_t doubt_in_rest(const struct compared_function *function, enum side side,
                              const struct noise *noise)
{
    const bool is_mostly_typical =
        function->typical_ns[!side] > function->values[MEASURE_TIME][!side] / 2;
    const uint64_t preempted_ns = noise->preempted_ns[side];
    const uint64_t unseen_ns =
        noise->stolen_ns[side] +
        (is_mostly_typical ? INTERRUPTION_NS : MIN(preempted_ns, INTERRUPTION_NS));

    return MIN(unseen_ns, running_ns_of(function, side)) +
           MIN(function->waiting_ns[side], preempted_ns) + function->hooks_ns[side];
}

/* Noise only adds time, so a difference that it can explain comes off the slower run. */
static void discount(struct change *change, enum side slower, uint64_t difference_ns,
                     uint64_t doubt_ns)
{
    if (difference_ns == 0 || difference_ns > doubt_ns)
        return;
    change->values[slower] -= difference_ns;
    change->doubt_ns += doubt_ns;
}

static enum side slower_of(const uint64_t ns[2])
{
    return ns[AFTER] > ns[BEFORE] ? AFTER : BEFORE;
}

static struct change change_of_time(const struct compared_function *function,
                                    const struct noise *noise)
{
    const uint64_t *ns = function->values[MEASURE_TIME];
    const uint64_t rest_ns[2] = {ns[BEFORE] - function->typical_ns[BEFORE],
                                 ns[AFTER] - function->typical_ns[AFTER]};
    struct change change = {{ns[BEFORE], ns[AFTER]}};
    enum side slower = slower_of(rest_ns);

    discount(&change, slower, compared_distance(rest_ns), doubt_in_rest(function, slower, noise));
    slower = slower_of(change.values);
    const uint64_t running_ns = change.values[slower] + function->hooks_ns[slower] -
                                MIN(function->waiting_ns[slower], change.values[slower]);
    discount(&change, slower, compared_distance(change.values),
             (uint64_t)(noise->slowness[slower] * (double)running_ns));

    const uint64_t hooks_ns = function->hooks_ns[BEFORE] + function->hooks_ns[AFTER];
    change.is_noise = compared_distance(change.values) <
                      MAX(noise_least_ns(noise), hooks_ns / NOISE_PARTS_OF_HOOKS);
    return change;
}

/* The difference of two counts of samples has their sum as its variance. */
static bool is_within_sampling_error(const uint64_t values[2], double samples)
{
    const double part =
        (double)compared_distance(values) / ((double)values[BEFORE] + (double)values[AFTER]);
    return part * part * samples <= NOISE_DEVIATIONS * NOISE_DEVIATIONS;
}

static bool heap_change_is_noise(const struct compared_function *function, enum measure_id measure,
                                 const struct noise *noise)
{
    const uint64_t *bytes =
        function->values[measure == MEASURE_ALLOCATIONS ? MEASURE_BYTES : measure];
    const double all_bytes = (double)bytes[BEFORE] + (double)bytes[AFTER];
    const double variance = (double)bytes[BEFORE] * (double)noise->heap_sample_bytes[BEFORE] +
                            (double)bytes[AFTER] * (double)noise->heap_sample_bytes[AFTER];

    return variance > 0 &&
           is_within_sampling_error(function->values[measure], all_bytes * all_bytes / variance);
}

static bool is_noise(const struct compared_function *function, enum measure_id measure,
                     const struct noise *noise)
{
    const uint64_t *values = function->values[measure];

    switch (measure) {
    case MEASURE_CPU:
        return compared_distance(values) < noise->sampled_ns / NOISE_PARTS_OF_RUN ||
               is_within_sampling_error(values, (double)function->samples);
    case MEASURE_RESIDENT:
        return compared_distance(values) < NOISE_RESIDENT_BYTES;
    case MEASURE_CALLS:
    case MEASURE_MAPPED:
        return false;
    default:
        return heap_change_is_noise(function, measure, noise);
    }
}

static uint64_t floor_of(const struct floors *floors, enum measure_id measure)
{
    if (measure == MEASURE_TIME || measure == MEASURE_CPU)
        return floors->ns;
    return measure == MEASURE_CALLS || measure == MEASURE_ALLOCATIONS ? floors->count
                                                                      : floors->bytes;
}

struct change change_of(const struct compared_function *function, enum measure_id measure,
                        const struct noise *noise)
{
    const uint64_t *values = function->values[measure];
    const uint64_t floor = MAX(floor_of(&noise->floors, measure), 1);
    struct change change = {{values[BEFORE], values[AFTER]}, true};

    if (function->muted && measure <= MEASURE_CALLS)
        return change;
    if (measure == MEASURE_TIME)
        change = change_of_time(function, noise);
    else if (compared_distance(values) > 0)
        change.is_noise = is_noise(function, measure, noise);
    change.is_noise |= compared_distance(change.values) < floor;
    return change;
}
