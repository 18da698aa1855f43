#include "analysis/views/unfinished.h"

#include <criterion/criterion.h>

#define LONG .wait_ns = 1000000000

/* `expected` has a letter for each row: brief, idle, stuck or deadlocked. */
static void expect_verdicts(const char *expected, const struct profile_stuck *rows)
{
    struct profile *profile = profile_new();
    char found[16] = "";

    g_array_append_vals(profile->stuck, rows, (guint)strlen(expected));
    struct unfinished *unfinished = unfinished_new(profile);
    for (size_t i = 0; expected[i]; i++)
        found[i] = "bisd"[unfinished->verdicts[i]];
    cr_expect_str_eq(found, expected);
    unfinished_free(unfinished);
    profile_free(profile);
}

Test(unfinished, a_condition_is_stuck_only_if_nothing_can_signal_it)
{
    struct profile_stuck rows[] = {
        {1, 1, .waiter = 1, LONG, .awaits = AWAITS_CONDITION},
        {1, 2, .waiter = 2, LONG, .awaits = AWAITS_CONDITION},
        {1, 3, .waiter = 2, LONG, .awaits = AWAITS_CONDITION},
        {1, 4, .waiter = 3, LONG, .awaits = AWAITS_EVENT},
    };

    expect_verdicts("sii", rows);
    expect_verdicts("iiii", rows);
    rows[0].others_ran = true;
    expect_verdicts("i", rows);
}

Test(unfinished, input_is_stuck_only_in_a_process_that_was_killed)
{
    expect_verdicts("sibs",
                    (struct profile_stuck[]){
                        {1, 1, .waiter = 1, LONG, .awaits = AWAITS_INPUT, .was_killed = true},
                        {2, 2, .waiter = 2, LONG, .awaits = AWAITS_INPUT},
                        {3, 3, .waiter = 3, .awaits = AWAITS_OUTPUT, .was_killed = true},
                        {4, 4, .waiter = 4, LONG, .awaits = AWAITS_OUTPUT},
                    });
}

Test(unfinished, waiting_for_what_is_stuck_is_stuck)
{
    expect_verdicts("sssii",
                    (struct profile_stuck[]){
                        {1, 1, .waiter = 1, LONG, .awaits = AWAITS_CHILD, .awaited_pid = 2},
                        {2, 2, 3, .waiter = 2, LONG, .awaits = AWAITS_CONDITION_OR_TIME},
                        {2, 3, .waiter = 3, .awaits = AWAITS_LOCK},
                        {4, 4, .waiter = 4, LONG, .awaits = AWAITS_CHILD, .awaited_pid = 5},
                        {5, 5, .waiter = 5, LONG, .awaits = AWAITS_EVENT},
                    });
}

Test(unfinished, processes_are_deadlocked_unless_another_thread_may_act)
{
    const struct profile_stuck rows[] = {
        {1, 1, .waiter = 1, LONG, .awaits = AWAITS_CHILD, .awaited_pid = 2},
        {2, 2, .waiter = 2, LONG, .awaits = AWAITS_OUTPUT, .awaited_pid = 1},
        {1, 3, .waiter = 3, LONG, .awaits = AWAITS_EVENT},
    };

    expect_verdicts("dd", rows);
    expect_verdicts("ssi", rows);
}
