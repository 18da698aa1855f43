#include "analysis/views/corrected.h"

/* `insides` and `outsides` count the inside and outside parts of hooks (see corrected.h) that ran
 * within the time. */
static uint64_t correct(const struct profile *profile, uint64_t ns, uint64_t insides,
                        uint64_t outsides, uint64_t stall_ns)
{
    unsigned __int128 added = ((unsigned __int128)insides * profile->run.probe_inside_ps +
                               (unsigned __int128)outsides * profile->run.probe_outside_ps) /
                                  1000 +
                              stall_ns;
    return added < ns ? ns - (uint64_t)added : 0;
}

bool profile_has_corrections(const struct profile *profile)
{
    bool has = profile->run.probe_inside_ps || profile->run.probe_outside_ps;
    for (unsigned i = 0; i < profile->threads->len && !has; i++)
        has = PROFILE_ROW(profile->threads, thread, i)->stall_ns > 0;
    return has;
}

void profile_drop_corrections(struct profile *profile)
{
    profile->run.probe_inside_ps = profile->run.probe_outside_ps = 0;
    for (unsigned i = 0; i < profile->functions->len; i++) {
        struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        function->stall_total_ns = function->stall_self_ns = 0;
    }
    for (unsigned i = 0; i < profile->nodes->len; i++)
        PROFILE_ROW(profile->nodes, node, i)->stall_self_ns = 0;
    for (unsigned i = 0; i < profile->threads->len; i++)
        PROFILE_ROW(profile->threads, thread, i)->stall_ns = 0;
}

struct corrected *corrected_functions(const struct profile *profile)
{
    unsigned count = profile->functions->len;
    uint64_t *calls_made = g_new0(uint64_t, count);
    for (unsigned i = 0; i < profile->edges->len; i++) {
        const struct profile_edge *edge = PROFILE_ROW(profile->edges, edge, i);
        if (edge->caller != PROFILE_NONE)
            calls_made[edge->caller] += edge->calls;
    }

    struct corrected *times = g_new(struct corrected, count);
    for (unsigned i = 0; i < count; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        times[i].self_ns = correct(profile, function->self_ns, function->calls, calls_made[i],
                                   function->stall_self_ns);
        times[i].total_ns =
            correct(profile, function->total_ns, function->outermost_calls + function->nested_calls,
                    function->nested_calls, function->stall_total_ns);
    }
    g_free(calls_made);
    return times;
}

struct corrected *corrected_nodes(const struct profile *profile)
{
    struct below {
        uint64_t direct_calls, calls, stall_ns;
    };
    struct below *below = g_new0(struct below, profile->nodes->len);
    struct corrected *times = g_new(struct corrected, profile->nodes->len);
    for (unsigned i = profile->nodes->len; i-- > 0;) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        uint64_t calls = node->calls + below[i].calls;
        uint64_t stall_ns = node->stall_self_ns + below[i].stall_ns;
        times[i].self_ns = correct(profile, node->self_ns, node->calls, below[i].direct_calls,
                                   node->stall_self_ns);
        times[i].total_ns = correct(profile, node->total_ns, calls, below[i].calls, stall_ns);
        if (node->parent != PROFILE_NONE) {
            below[node->parent].direct_calls += node->calls;
            below[node->parent].calls += calls;
            below[node->parent].stall_ns += stall_ns;
        }
    }
    g_free(below);
    return times;
}

bool corrected_is_rough(const struct profile_function *function, const struct corrected *time)
{
    return time->self_ns <
           (function->self_ns - MIN(function->self_ns, function->stall_self_ns)) / 2;
}

uint64_t corrected_thread_ns(const struct profile *profile, const struct profile_thread *thread)
{
    /* This also subtracts the outside part of each outermost call's hooks, which total_ns does not
     * include. The error is too small to matter. */
    return correct(profile, thread->total_ns, thread->calls, thread->calls, thread->stall_ns);
}
