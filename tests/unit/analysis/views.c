/* What is worked out from a profile: sums, percentiles, corrections, trees and cycles. */
#include <criterion/criterion.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/views/call_tree.h"
#include "analysis/views/corrected.h"
#include "analysis/views/unfinished.h"
#include "tests/unit/analysis/example.h"

static struct profile *example, *sum;

static void set_up(void)
{
    example = example_profile("render", 1);
    sum = profile_new();
}

static void tear_down(void)
{
    profile_free(example);
    profile_free(sum);
}

TestSuite(views, .init = set_up, .fini = tear_down);

Test(views, a_percentile_is_within_a_sixteenth)
{
    for (uint64_t value = 0; value < UINT64_MAX / 12 * 11; value += value / 11 + 1) {
        struct histogram histogram = {0};
        histogram_add(&histogram, histogram_bucket(value), 1);
        uint64_t estimate = histogram_percentile(&histogram, 50);
        cr_assert_leq(MAX(estimate, value) - MIN(estimate, value), value / 16);
        histogram_clear(&histogram);
    }
}

Test(views, percentiles_go_by_nearest_rank)
{
    struct histogram histogram = {0};
    cr_expect_eq(histogram_percentile(&histogram, 50), 0);
    histogram_add(&histogram, histogram_bucket(7), 49);
    histogram_add(&histogram, histogram_bucket(15), 1);
    histogram_add(&histogram, histogram_bucket(2), 50);
    cr_expect_eq(histogram_percentile(&histogram, 50), 2);
    cr_expect_eq(histogram_percentile(&histogram, 99), 7);
    cr_expect_eq(histogram_percentile(&histogram, 100), 15);
    histogram_clear(&histogram);
}

Test(views, adding_profiles_joins_equal_rows)
{
    struct profile *other = example_profile("render", 3);
    other->run.probe_inside_ps = 30000;
    profile_add(sum, example);
    profile_add(sum, other);
    profile_free(other);
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        cr_expect_eq(schema_row_count(sum, id), schema_row_count(example, id));
    const struct profile_function *render = PROFILE_ROW(sum->functions, function, EXAMPLE_RENDER);
    cr_expect_eq(render->calls, 20);
    cr_expect_eq(render->self_ns, 180000000);
    cr_expect_eq(render->min_ns, 4600000);
    cr_expect_eq(render->max_ns, 13600000);
    cr_expect_gt(histogram_percentile(&render->durations, 99), 12000000);
    cr_expect_eq(sum->run.start_ns, example->run.start_ns);
    cr_expect_eq(sum->run.probe_inside_ps, 20000);
}

Test(views, functions_that_gain_one_name_become_one)
{
    struct profile_symbol *render =
        &PROFILE_ROW(example->functions, function, EXAMPLE_RENDER)->symbol;
    *render = PROFILE_ROW(example->functions, function, EXAMPLE_PARSE)->symbol;
    render->address++;
    profile_add(sum, example);
    cr_expect_eq(sum->functions->len, 3);
    cr_assert_eq(sum->nodes->len, 3);
    cr_expect_eq(PROFILE_ROW(sum->nodes, node, 2)->calls, 1001000);
}

Test(views, without_a_source_file_the_address_tells_functions_apart)
{
    struct profile_builder *builder = profile_builder_new(sum);
    struct profile_frame frame = {PROFILE_NONE, {"helper", NULL, 0, PROFILE_NONE, 0x10}};
    cr_expect_eq(profile_builder_frame(builder, &frame), 0);
    cr_expect_eq(profile_builder_frame(builder, &frame), 0);
    frame.symbol.address = 0x20;
    cr_expect_eq(profile_builder_frame(builder, &frame), 1);
    profile_builder_free(builder);
}

Test(views, corrections_take_off_hooks_and_stalls)
{
    g_autofree struct corrected *functions = corrected_functions(example);
    cr_expect_eq(functions[EXAMPLE_PARSE].self_ns, 32000000 - 100 * 10 - 1000000 * 20 - 2000000);
    cr_expect_eq(functions[EXAMPLE_PARSE].total_ns, 84000000 - 100 * 10 - 1000000 * 30 - 2000000);
    uint64_t selves = 0;
    for (unsigned i = 0; i < example->functions->len; i++)
        selves += functions[i].self_ns;
    cr_expect_eq(selves, functions[EXAMPLE_MAIN].total_ns);

    g_autofree struct corrected *nodes = corrected_nodes(example);
    cr_expect_eq(nodes[0].total_ns, functions[EXAMPLE_MAIN].total_ns);
    cr_expect_eq(nodes[1].self_ns, functions[EXAMPLE_PARSE].self_ns);

    example->run.probe_inside_ps = UINT64_MAX;
    g_autofree struct corrected *overdone = corrected_functions(example);
    cr_expect_eq(overdone[EXAMPLE_PEEK].self_ns, 0);
}

Test(views, callers_stay_exact_where_paths_were_folded)
{
    *PROFILE_ROW(example->nodes, node, 4) =
        (struct profile_node){3, PROFILE_FOLDED, 0, 1000000, 1000000, 0};
    bool chosen[4] = {[EXAMPLE_PEEK] = true};
    g_autoptr(GArray) tree = call_tree_of_callers(example, chosen, 10);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; (i = call_tree_next(tree, i, false));)
        g_string_append_printf(text, "%u %s %lu,", call_tree_node(tree, i)->depth,
                               call_tree_node(tree, i)->name, call_tree_node(tree, i)->count);
    cr_expect_str_eq(text->str, "1 peek 1001000,2 parse 1000000,3 main 1000000,"
                                "2 render 1000,3 (folded paths) 1000,");
}

Test(views, a_deadlock_is_the_cycle_without_those_who_wait_on_it)
{
    g_array_append_val(example->stuck, ((struct profile_stuck){.tid = 7, .owner_tid = 8}));
    g_array_append_val(example->stuck, ((struct profile_stuck){.tid = 9, .owner_tid = 9}));
    g_autoptr(unfinished_waits) unfinished = unfinished_new(example);
    const GPtrArray *cycles = unfinished->deadlocks;
    cr_assert_eq(cycles->len, 2);
    const GPtrArray *pair = cycles->pdata[0], *alone = cycles->pdata[1];
    cr_assert_eq(pair->len, 2);
    cr_expect_str_eq(((struct profile_stuck *)pair->pdata[0])->object, "right");
    cr_expect_str_eq(((struct profile_stuck *)pair->pdata[1])->object, "left");
    cr_expect_eq(alone->len, 1);
}
