#include "manager/sched/switch_log.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum { END = 1000 };

struct entry {
    uint64_t time, tid;
    int cpu;
    enum switch_kind kind;
};

/* The settled log as "time:tid@cpu kind", and its notes. */
static char *settle(const struct entry *entries, uint64_t room, bool keeps_latest)
{
    static const char *const KINDS[] = {"in",      "preempted", "blocked",
                                        "stalled", "exited",    "unseen"};
    struct diagnostics *diagnostics = diagnostics_new();
    struct profile *profile = profile_new();
    GString *text = g_string_new(NULL);
    struct switch_log log;

    switch_log_init(&log, room, keeps_latest, NULL);
    for (; entries->time; entries++)
        switch_log_add(&log, thread_switch(entries->time, (struct fxt_thread){1, entries->tid},
                                           entries->cpu, entries->kind));
    switch_log_finish(&log, END, diagnostics);
    for (guint i = 0; i < log.switches->len; i++) {
        const struct thread_switch *entry = &g_array_index(log.switches, struct thread_switch, i);
        g_string_append_printf(text, "%" PRIu64 ":%d@%d %s, ", entry->time, (int)entry->tid,
                               (int)entry->cpu, KINDS[entry->kind]);
    }
    diagnostics_export(diagnostics, profile);
    for (guint i = 0; i < profile->notes->len; i++)
        g_string_append(text, PROFILE_ROW(profile->notes, note, i)->text);
    switch_log_clear(&log);
    profile_free(profile);
    diagnostics_free(diagnostics);
    return g_string_free(text, false);
}

#define ASSERT_SETTLES(expected, room, keeps_latest, ...)                                          \
    do {                                                                                           \
        g_autofree char *actual = settle((struct entry[]){__VA_ARGS__, {0}}, room, keeps_latest);  \
        cr_assert_str_eq(actual, expected);                                                        \
    } while (0)

Test(switch_log, orders_and_drops_repeats)
{
    ASSERT_SETTLES("10:7@0 in, 20:7@0 blocked, 30:7@1 in, 40:7@1 exited, ", 99, false,
                   {30, 7, 1, SWITCH_IN}, {40, 7, 1, SWITCH_EXITED}, {10, 7, 0, SWITCH_IN},
                   {11, 7, 0, SWITCH_IN}, {20, 7, 0, SWITCH_BLOCKED}, {21, 7, 0, SWITCH_BLOCKED});
}

Test(switch_log, ends_runs_whose_ends_were_lost)
{
    ASSERT_SETTLES("10:7@0 in, 20:7@0 preempted, 20:8@0 in, 30:8@0 preempted, 30:8@1 in, "
                   "1000:8@1 unseen, ",
                   99, false, {10, 7, 0, SWITCH_IN}, {20, 8, 0, SWITCH_IN}, {30, 8, 1, SWITCH_IN});
}

Test(switch_log, tells_running_from_runnable_among_those_found)
{
    ASSERT_SETTLES("10:7@1 in, 20:7@1 preempted, 21:8@1 in, 50:8@1 unseen, ", 99, false,
                   {10, 7, 0, SWITCH_FOUND_READY}, {11, 8, 1, SWITCH_FOUND_READY},
                   {20, 7, 1, SWITCH_PREEMPTED}, {21, 8, 1, SWITCH_IN},
                   {50, 0, 0, SWITCH_STOPPED_LOOKING});
}

Test(switch_log, blames_the_manager_for_its_stalls)
{
    ASSERT_SETTLES("10:7@0 in, 20:7@0 stalled, 30:7@0 in, 40:7@0 blocked, ", 99, false,
                   {10, 7, 0, SWITCH_IN}, {20, 7, 0, SWITCH_BLOCKED}, {30, 7, 0, SWITCH_IN},
                   {40, 7, 0, SWITCH_BLOCKED}, {15, 7, 0, SWITCH_STALL_BEGAN},
                   {35, 7, 0, SWITCH_STALL_ENDED});
}

#define TWO_RUNS                                                                                   \
    {10, 7, 0, SWITCH_IN}, {20, 7, 0, SWITCH_BLOCKED}, {30, 7, 0, SWITCH_IN},                      \
    {                                                                                              \
        50, 7, 0, SWITCH_BLOCKED                                                                   \
    }

Test(switch_log, keeps_one_end_of_a_long_run_and_says_so)
{
    ASSERT_SETTLES("10:7@0 in, 20:7@0 blocked, the timeline has room for 2 of the 4 context "
                   "switches: those of the first 10 ns",
                   2, false, TWO_RUNS);
    ASSERT_SETTLES("30:7@0 in, 50:7@0 blocked, the timeline has room for 2 of the 4 context "
                   "switches: those of the last 20 ns",
                   2, true, TWO_RUNS);
}
