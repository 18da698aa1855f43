#include <criterion/criterion.h>

#include "manager/filter/muting.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

struct behaviour {
    uint64_t quick_calls, quick_ns, slow_calls, slow_ns;
    uint64_t nested_calls, children_ns, stall_ns, runnable_ns;
};

/* With the default thresholds, and hooks that cost 25 ns a call. */
static bool is_muted(struct behaviour of)
{
    struct settings settings;
    struct function function = {0};
    struct shard_pool *shards = shard_pool_new();
    struct profile_shard *shard = shard_pool_borrow(shards, NULL);
    struct function_stats *stats = shard_function_stats(shard, &function);
    struct node *node = shard_node(shard, &shard->root, stats);

    histogram_add(&stats->durations, histogram_bucket(of.quick_ns), of.quick_calls);
    histogram_add(&stats->durations, histogram_bucket(of.slow_ns), of.slow_calls);
    stats->nested_calls = of.nested_calls;
    stats->stall_total_ns = node->stall_ns = of.stall_ns;
    stats->runnable_total_ns = stats->off_cpu_ns[OFF_CPU_RUNNABLE] = of.runnable_ns;
    node->total_ns = of.quick_calls * of.quick_ns + of.slow_calls * of.slow_ns;
    node->children_ns = of.children_ns;

    settings_init(&settings);
    settings.mute = MUTE_AUTO;
    struct muting *muting = muting_new(&settings);
    muting_update(muting, shard, 25, 0);
    const bool is_chosen = muting_chosen(muting, 0) == &function;
    muting_free(muting);
    shard_pool_free(shards);
    return is_chosen;
}

Test(muting, takes_only_what_is_both_hot_and_tiny)
{
    cr_expect(is_muted((struct behaviour){2000, 50}));
    cr_expect_not(is_muted((struct behaviour){1999, 50}));
    cr_expect_not(is_muted((struct behaviour){2000, 3 * US}));
}

Test(muting, leaves_out_the_hooks_of_callees)
{
    cr_expect(is_muted((struct behaviour){2000, 3 * US, .nested_calls = UINT64_C(2000) * 100}));
}

Test(muting, spares_a_function_that_is_often_slow)
{
    cr_expect_not(is_muted((struct behaviour){100000, 50, 100, MS}));
    cr_expect(is_muted((struct behaviour){100000, 50, 5, 20 * MS}), "too rare");
    cr_expect(is_muted((struct behaviour){100000, 50, 100, MS, .stall_ns = 100 * MS}), "our fault");
}

Test(muting, does_not_take_a_preempted_call_for_a_slow_one)
{
    cr_expect(is_muted((struct behaviour){100000, 50, 100, MS, .runnable_ns = 100 * MS}));
    cr_expect_not(is_muted((struct behaviour){100000, 50, 100, MS, .runnable_ns = 50 * MS}));
    cr_expect(is_muted((struct behaviour){100000, 50, 100, MS, .children_ns = 50 * MS,
                                          .runnable_ns = 50 * MS}),
              "a wrapper");
}

Test(muting, takes_a_wrapper_whose_slow_calls_are_its_callees)
{
    cr_expect(is_muted((struct behaviour){100000, 50, 100, MS, .children_ns = 100 * MS}));
    cr_expect_not(is_muted((struct behaviour){100000, 50, 100, MS, .children_ns = 80 * MS}));
}
