/* The verdict of --fail-above. A check that passes because a trace lacks its subject is worse than
 * none, so that fails too. */
#include "analysis/views/leaks.h"
#include "cli/diff/diff.h"
#include "cli/term/messages.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum { FINDINGS_NAMED = 10, NAME_WIDTH = 200, PARTS_OF_PEAK = 100 };

const char *const MEASURE_NAMES[] = {"time",   "calls", "allocations", "bytes",    "peak",
                                     "leaked", "cpu",   "mmap",        "resident", NULL};

static const char *name_of(const struct diff *diff, enum measure_id measure)
{
    return measure == MEASURE_LEAKED && leaks_are_live(diff->profiles[AFTER])
               ? "live"
               : MEASURE_NAMES[measure];
}

/* A trace of an older release has no resident size, and so does not say. */
static bool is_known_to_follow_heap(const struct profile *profile)
{
    const struct profile_resident *resident = profile_largest_resident(profile);
    return resident && resident->has_heap;
}

static const char *obstacle_to_memory(const struct diff *diff, enum measure_id measure,
                                      enum side side)
{
    const struct profile *profile = diff->profiles[side];
    const bool is_total = measure == MEASURE_ALLOCATIONS || measure == MEASURE_BYTES;

    if (!is_total && profile_find_note(profile, PROFILE_RINGS_WRAPPED))
        return "has only the memory of its rings' window; record in streaming mode, or judge "
               "resident";
    if (measure == MEASURE_MAPPED)
        return profile->mappings->len > 0 || is_known_to_follow_heap(profile)
                   ? NULL
                   : "was recorded without its mappings";
    if (side == BEFORE || (is_total && diff->profiles[BEFORE]->allocations->len == 0))
        return NULL;
    if (profile->run.from_events)
        return "stores no profile, so it has no allocations to compare";
    if (profile->allocations->len > 0)
        return NULL;
    if (heap_lacks_allocator(profile))
        return "has an allocator that was not followed; its report says what to do";
    return is_known_to_follow_heap(profile) ? NULL : "was recorded without its memory";
}

/* Returns what is wrong with the trace, in words that follow its path, or NULL. */
static const char *obstacle_to(const struct diff *diff, enum measure_id measure, enum side side)
{
    const struct profile *profile = diff->profiles[side];

    switch (measure) {
    case MEASURE_TIME:
    case MEASURE_CALLS:
        return side == AFTER && diff->total.values[MEASURE_CALLS][AFTER] == 0
                   ? "has no calls to compare"
                   : NULL;
    case MEASURE_CPU:
        return profile->samples->len == 0 ? "has no samples to compare" : NULL;
    case MEASURE_RESIDENT:
        return profile_largest_resident(profile) ? NULL : "has no resident size";
    default:
        return obstacle_to_memory(diff, measure, side);
    }
}

static uint64_t growth_of(const uint64_t values[2])
{
    return values[AFTER] - MIN(values[BEFORE], values[AFTER]);
}

/* If the peak comes at another moment, other functions hold it, though it may be no higher. */
static bool raised_peak(const struct diff *diff, const struct compared_function *function)
{
    const uint64_t *whole = diff->total.values[MEASURE_PEAK];

    return MIN(growth_of(function->values[MEASURE_PEAK]), growth_of(whole)) >
           whole[BEFORE] / PARTS_OF_PEAK;
}

/* A new function may be an old one renamed, so it counts only in the total. */
static bool is_judged(const struct diff *diff, const struct compared_function *function,
                      enum measure_id measure)
{
    if (measure == MEASURE_PEAK && function != &diff->total && !raised_peak(diff, function))
        return false;
    return function->in_baseline ||
           (measure == MEASURE_CPU && function->values[measure][BEFORE] > 0);
}

/* The caller frees it. */
static char *subject_of(const struct diff *diff, const struct compared_function *function)
{
    GString *text = g_string_new(NULL);

    text_append_fitted(text, function == &diff->total ? "the whole run" : function->label,
                       NAME_WIDTH);
    return g_string_free(text, false);
}

static unsigned report_growth(const struct diff *diff, enum measure_id measure,
                              double limit_percent)
{
    g_autoptr(GArray) changes = diff_changes(diff, measure);
    const struct changed_function total = {&diff->total,
                                           change_of(&diff->total, measure, &diff->noise)};
    unsigned findings = 0;

    if (!total.change.is_noise)
        g_array_prepend_val(changes, total);
    for (unsigned i = 0; i < changes->len; i++) {
        const struct changed_function *row = &g_array_index(changes, struct changed_function, i);
        if (!is_judged(diff, row->function, measure) ||
            compared_change(row->change.values) <= limit_percent || ++findings > FINDINGS_NAMED)
            continue;
        g_autofree char *subject = subject_of(diff, row->function);
        g_autofree char *change = change_text(row->change.values, measure);
        cli_fail("%s of %s grew by more than %g%%: %s", name_of(diff, measure), subject,
                 limit_percent, change);
    }
    if (findings > FINDINGS_NAMED)
        cli_fail("and so did the %s of %s", name_of(diff, measure),
                 counted(findings - FINDINGS_NAMED, "more function").text);
    return findings;
}

/* A pass that rests on the allowance for noise is no proof that nothing got slower. */
static void warn_of_doubt(const struct diff *diff, double limit_percent)
{
    struct changed_function worst = {0};
    uint64_t most_ns = MAX(diff->noise.floors.ns, noise_least_ns(&diff->noise));

    for (unsigned i = 0; i <= diff->functions->len; i++) {
        const struct compared_function *function = i ? diff->functions->pdata[i - 1] : &diff->total;
        const uint64_t *ns = function->values[MEASURE_TIME];
        const struct change change = change_of(function, MEASURE_TIME, &diff->noise);
        if (change.doubt_ns > 0 && is_judged(diff, function, MEASURE_TIME) &&
            compared_change(ns) > limit_percent && compared_distance(ns) > most_ns) {
            worst = (struct changed_function){function, change};
            most_ns = compared_distance(ns);
        }
    }
    if (!worst.function)
        return;
    g_autofree char *subject = subject_of(diff, worst.function);
    g_autofree char *text = change_text(worst.function->values[MEASURE_TIME], MEASURE_TIME);
    cli_warn("time of %s grew, %s, but up to %s may be noise; longer runs would tell", subject,
             text, duration_text(worst.change.doubt_ns).text);
}

bool diff_passes(const struct diff *diff, enum measure_id measure, double limit_percent)
{
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const char *obstacle = obstacle_to(diff, measure, side);
        if (obstacle) {
            cli_fail("cannot judge %s: %s %s", name_of(diff, measure), diff->paths[side], obstacle);
            return false;
        }
    }
    if (report_growth(diff, measure, limit_percent) > 0)
        return false;
    if (measure == MEASURE_TIME)
        warn_of_doubt(diff, limit_percent);
    if (measure >= MEASURE_ALLOCATIONS && measure <= MEASURE_LEAKED &&
        heap_lacks_allocator(diff->profiles[AFTER]))
        cli_warn("%s passed, but %s has an allocator that was not followed", name_of(diff, measure),
                 diff->paths[AFTER]);
    return true;
}
