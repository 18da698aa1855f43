#include "manager/filter/muting.h"

#include "analysis/profile/profile_builder.h"
#include "manager/util/locked.h"
#include "manager/util/timebase.h"

enum {
    SLOW_FACTOR = 100,     /* a call of so many times the threshold is slow */
    RARE_INTERVAL = 20000, /* one slow call in so many is rare */
    WRAPPER_DIVISOR = 10,  /* of the threshold, for a wrapper's own time */
    /* With calls further apart than this on average, the hooks cost nothing worth saving. */
    HOT_INTERVAL_NS = 1000000,
    REST_AFTER_UPDATE = 10, /* times as long as it took */
};

struct thresholds {
    uint64_t calls, below_ns;
};

struct muting {
    GMutex lock;
    bool is_on;
    struct thresholds thresholds;
    uint64_t began_ns, next_update_ns;
    GPtrArray *chosen;     /* of struct function */
    GHashTable *confirmed; /* from each chosen function to whether it is confirmed */
};

struct muting *muting_new(const struct settings *settings)
{
    struct muting *muting = g_new0(struct muting, 1);

    muting->chosen = g_ptr_array_new();
    muting->confirmed = g_hash_table_new(NULL, NULL);
    muting->is_on = settings_mute_is_on(settings);
    muting->thresholds = (struct thresholds){settings->mute_calls, settings->mute_below_ns};
    muting->began_ns = clock_ns(CLOCK_MONOTONIC);
    return muting;
}

void muting_free(struct muting *muting)
{
    g_hash_table_unref(muting->confirmed);
    g_ptr_array_unref(muting->chosen);
    g_free(muting);
}

/* A function's calls, from its histogram. */
struct lengths {
    uint64_t quick_calls, quick_ns, slow_calls, slow_ns;
};

static struct lengths lengths_of(const struct function_stats *stats, uint64_t slow_from_ns)
{
    const struct histogram *durations = &stats->durations;
    struct lengths lengths = {0};

    for (unsigned i = 0; i < durations->length; i++) {
        const uint64_t ns = log_bucket_floor(durations->first + i, HISTOGRAM_PRECISION_BITS);
        if (ns < slow_from_ns) {
            lengths.quick_calls += durations->counts[i];
            lengths.quick_ns += durations->counts[i] * ns;
        } else {
            lengths.slow_calls += durations->counts[i];
            lengths.slow_ns += durations->counts[i] * ns;
        }
    }
    return lengths;
}

/* The hooks of a function's callees do not count towards its length. So nested wrappers are muted
 * at once, and not one level at a time. */
static bool is_hot_and_tiny(const struct function_stats *stats, struct lengths lengths,
                            struct thresholds thresholds, uint64_t probe_ns)
{
    return lengths.quick_calls > 0 && lengths.quick_calls >= thresholds.calls &&
           lengths.quick_ns / lengths.quick_calls <
               thresholds.below_ns + stats->nested_calls * probe_ns / lengths.quick_calls;
}

/* Slow calls count only if they are not rare and take most of the time, without the time for which
 * they were preempted or waited for us. */
static bool is_often_slow(const struct function_stats *stats, struct lengths lengths)
{
    return lengths.slow_calls > lengths.quick_calls / RARE_INTERVAL &&
           lengths.slow_ns > lengths.quick_ns + stats->stall_total_ns + stats->runnable_total_ns;
}

/* By function id. A node's children may have ended in a call that is still open. */
static uint64_t *self_times(const struct profile_shard *shard)
{
    uint64_t *times = g_new0(uint64_t, shard->stats_by_function->len);

    for (guint i = 0; i < shard->nodes->len; i++) {
        const struct node *node = shard->nodes->pdata[i];
        times[node->stats->function->id] +=
            node->total_ns - MIN(node->total_ns, node->children_ns + node->stall_ns);
    }
    return times;
}

/* Slow calls are worth watching, unless the time is all in callees, which will still show. */
static bool is_wrapper(uint64_t self_ns, struct lengths lengths, struct thresholds thresholds)
{
    return self_ns / (lengths.quick_calls + lengths.slow_calls) <
               thresholds.below_ns / WRAPPER_DIVISOR &&
           self_ns < lengths.slow_ns / WRAPPER_DIVISOR;
}

static void choose(struct muting *muting, const struct profile_shard *shard,
                   struct thresholds thresholds, uint64_t probe_ns)
{
    g_autofree uint64_t *self_ns = NULL;

    for (guint id = 0; id < shard->stats_by_function->len; id++) {
        const struct function_stats *stats = shard->stats_by_function->pdata[id];
        if (!stats || g_hash_table_contains(muting->confirmed, stats->function))
            continue;
        const struct lengths lengths = lengths_of(stats, SLOW_FACTOR * thresholds.below_ns);
        if (!is_hot_and_tiny(stats, lengths, thresholds, probe_ns))
            continue;
        if (is_often_slow(stats, lengths)) {
            self_ns = self_ns ? self_ns : self_times(shard);
            const uint64_t runnable_ns = MIN(self_ns[id], stats->off_cpu_ns[OFF_CPU_RUNNABLE]);
            if (!is_wrapper(self_ns[id] - runnable_ns, lengths, thresholds))
                continue;
        }
        g_hash_table_insert(muting->confirmed, stats->function, NULL);
        g_ptr_array_add(muting->chosen, stats->function);
    }
}

void muting_update(struct muting *muting, const struct profile_shard *shard, uint64_t probe_ns,
                   uint64_t watched_ns)
{
    if (!muting->is_on)
        return;
    LOCKED(&muting->lock);
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct thresholds thresholds = muting->thresholds;

    if (now < muting->next_update_ns)
        return;
    const uint64_t cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    watched_ns = MIN(watched_ns, now - muting->began_ns);
    thresholds.calls = MAX(thresholds.calls, watched_ns / HOT_INTERVAL_NS);
    choose(muting, shard, thresholds, probe_ns);
    muting->next_update_ns = now + REST_AFTER_UPDATE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu);
}

const struct function *muting_chosen(struct muting *muting, guint number)
{
    LOCKED(&muting->lock);
    return number < muting->chosen->len ? muting->chosen->pdata[number] : NULL;
}

void muting_confirm(struct muting *muting, const struct function *function)
{
    LOCKED(&muting->lock);
    g_hash_table_insert(muting->confirmed, (void *)function, muting);
}

void muting_export(struct muting *muting, struct profile *profile)
{
    LOCKED(&muting->lock);
    struct profile_builder *builder = profile_builder_new(profile);

    for (guint i = 0; i < muting->chosen->len; i++) {
        const struct function *function = muting->chosen->pdata[i];
        if (g_hash_table_lookup(muting->confirmed, function))
            profile_builder_add(builder, SCHEMA_FUNCTIONS,
                                &(struct profile_function){function->symbol, .muted = true});
    }
    profile_builder_free(builder);
}

bool muting_would_help(const struct profile *profile)
{
    enum { FEWEST_CALLS = 1000000, SHARE_DIVISOR = 50 };
    const uint64_t probe_ps = profile->run.probe_inside_ps + profile->run.probe_outside_ps;
    uint64_t tiny_calls = 0;
    struct settings defaults;

    settings_init(&defaults);
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        if (function->calls >= defaults.mute_calls &&
            histogram_percentile(&function->durations, 50) < defaults.mute_below_ns)
            tiny_calls += function->calls;
    }
    return !profile->run.window_only && tiny_calls >= FEWEST_CALLS &&
           tiny_calls > profile->run.calls_seen / 2 &&
           tiny_calls / 1000 * probe_ps >
               (profile->run.end_ns - profile->run.start_ns) / SHARE_DIVISOR;
}
