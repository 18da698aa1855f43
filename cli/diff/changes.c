#include "analysis/views/cpu_usage.h"
#include "cli/diff/diff.h"

static int by_largest_change(gconstpointer left, gconstpointer right)
{
    const struct changed_function *a = left, *b = right;
    uint64_t of_a = compared_distance(a->change.values), of_b = compared_distance(b->change.values);
    return of_a != of_b ? (of_a < of_b ? 1 : -1) : strcmp(a->function->label, b->function->label);
}

GArray *diff_changes(const struct diff *diff, enum measure_id measure)
{
    GArray *changes = g_array_new(false, false, sizeof(struct changed_function));
    for (unsigned i = 0; i < diff->functions->len; i++) {
        const struct compared_function *function = diff->functions->pdata[i];
        const struct changed_function row = {function, change_of(function, measure, &diff->noise)};
        if (!row.change.is_noise)
            g_array_append_val(changes, row);
    }
    g_array_sort(changes, by_largest_change);
    return changes;
}

/* The first trace decides, so that a second one that has lost its hooks is noticed. */
enum measure_id diff_default_measure(const struct diff *diff)
{
    return profile_prefers_samples(diff->profiles[BEFORE]) ? MEASURE_CPU : MEASURE_TIME;
}

const char *diff_without_samples(const struct diff *diff)
{
    for (enum side side = BEFORE; side <= AFTER; side++)
        if (diff->profiles[side]->samples->len == 0)
            return diff->paths[side];
    return NULL;
}
