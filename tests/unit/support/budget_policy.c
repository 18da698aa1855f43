#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

#include "support/budget_policy.h"
#include "support/extremes.h"

enum { BITS = 5 };

Test(budget_policy, a_share_rounds_down_and_does_not_overflow)
{
    cr_expect_eq(budget_share(1999, 100), 199);
    cr_expect_eq(budget_share(UINT64_MAX, 100), UINT64_MAX / 10);
}

Test(budget_policy, the_cutoff_keeps_the_longest_that_fit)
{
    static const uint64_t DURATIONS[] = {3, 3, 40, 1000, 1001, 5000000};
    uint64_t histogram[LOG_BUCKETS(BITS)] = {0};
    struct duration_cutoff cutoff = {.kept = G_N_ELEMENTS(DURATIONS)};

    for (size_t i = 0; i < G_N_ELEMENTS(DURATIONS); i++)
        histogram[log_bucket(DURATIONS[i], BITS)]++;
    duration_cutoff_raise(&cutoff, histogram, 6);
    cr_expect_eq(duration_cutoff_ns(&cutoff, BITS), 0);

    /* The calls of one bucket stay or go together. */
    duration_cutoff_raise(&cutoff, histogram, 5);
    cr_expect_eq(duration_cutoff_ns(&cutoff, BITS), 4);
    cr_expect_eq(cutoff.kept, 4);
    duration_cutoff_raise(&cutoff, histogram, 2);
    cr_expect_eq(duration_cutoff_ns(&cutoff, BITS), 1008);
    cr_expect_eq(cutoff.kept, 1);

    /* More room does not lower it. */
    duration_cutoff_raise(&cutoff, histogram, 6);
    cr_expect_eq(cutoff.kept, 1);
}

Test(budget_policy, the_cutoff_can_pass_the_last_bucket)
{
    uint64_t histogram[LOG_BUCKETS(BITS)] = {0};
    struct duration_cutoff cutoff = {.kept = 1};

    histogram[log_bucket(UINT64_MAX - 1, BITS)]++;
    duration_cutoff_raise(&cutoff, histogram, 0);
    cr_expect_eq(duration_cutoff_ns(&cutoff, BITS), UINT64_MAX);
}

Test(extremes, the_first_of_equal_values_stands)
{
    struct extremes extremes = {{1, 50}, {1, 50}};

    cr_expect_eq(extremes_add(&extremes, (struct counter_point){2, 90}), EXTREME_GREATEST);
    cr_expect_eq(extremes_add(&extremes, (struct counter_point){3, 10}), EXTREME_LEAST);
    cr_expect_eq(extremes_add(&extremes, (struct counter_point){4, 90}), 0);
    cr_expect_eq(extremes_add(&extremes, (struct counter_point){5, 10}), 0);
    cr_expect_eq(extremes.greatest.time, 2);
    cr_expect_eq(extremes.least.time, 3);
}

Test(extremes, doubles_keep_their_order)
{
    static const union {
        double real;
        uint64_t bits;
    } ASCENDING[] = {{-INFINITY}, {-2.5}, {-1e-300}, {0}, {1e-300}, {2.5}, {INFINITY}};
    uint64_t previous = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(ASCENDING); i++) {
        const uint64_t value = ordered_from_double_bits(ASCENDING[i].bits);
        cr_expect_gt(value, previous);
        cr_expect_eq(ordered_to_double_bits(value), ASCENDING[i].bits);
        previous = value;
    }
}
