#include "analysis/views/comparison.h"

#include <math.h>

#include "analysis/views/corrected.h"
#include "base/units.h"

enum { NOISE_NS = NS_PER_MS, NOISE_PARTS_OF_RUN = 100, NOISE_PARTS_OF_CORRECTION = 10 };

struct pairing {
    GPtrArray *functions;
    GHashTable *by_name;
};

static struct compared_function *function_named(struct pairing *pairing, const char *name,
                                                enum side side)
{
    name = profile_name(name);
    struct compared_function *function = g_hash_table_lookup(pairing->by_name, name);
    if (!function) {
        function = g_new(struct compared_function, 1);
        *function = (struct compared_function){.name = name, .in_baseline = side == BEFORE};
        g_hash_table_insert(pairing->by_name, (char *)name, function);
        g_ptr_array_add(pairing->functions, function);
    }
    return function;
}

static void add_side(struct pairing *pairing, const struct profile *profile, enum side side)
{
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *row = PROFILE_ROW(profile->functions, function, i);
        struct compared_function *function = function_named(pairing, row->symbol.name, side);
        function->values[MEASURE_TIME][side] += times[i].self_ns;
        function->values[MEASURE_CALLS][side] += row->calls;
        function->correction_ns += row->self_ns - times[i].self_ns;
        function->muted |= row->muted;
    }
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        const char *name = site->stack == PROFILE_NONE
                               ? NULL
                               : PROFILE_ROW(profile->frames, frame, site->stack)->symbol.name;
        struct compared_function *function = function_named(pairing, name, side);
        function->values[MEASURE_ALLOCATIONS][side] += site->allocations;
        function->values[MEASURE_BYTES][side] += site->bytes;
    }
}

GPtrArray *compare_profiles(const struct profile *before, const struct profile *after)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    struct pairing pairing = {g_ptr_array_new_with_free_func(g_free), by_name};
    add_side(&pairing, before, BEFORE);
    add_side(&pairing, after, AFTER);
    return pairing.functions;
}

struct compared_function compared_total(const GPtrArray *functions)
{
    struct compared_function total = {.in_baseline = true};
    for (unsigned i = 0; i < functions->len; i++) {
        const struct compared_function *function = functions->pdata[i];
        for (unsigned measure = 0; measure < MEASURE_COUNT; measure++) {
            total.values[measure][BEFORE] += function->values[measure][BEFORE];
            total.values[measure][AFTER] += function->values[measure][AFTER];
        }
        total.correction_ns += function->correction_ns;
    }
    return total;
}

uint64_t compared_distance(const struct compared_function *function, enum measure_id measure)
{
    const uint64_t *values = function->values[measure];
    return MAX(values[BEFORE], values[AFTER]) - MIN(values[BEFORE], values[AFTER]);
}

double compared_change(const struct compared_function *function, enum measure_id measure)
{
    double before = (double)function->values[measure][BEFORE];
    double after = (double)function->values[measure][AFTER];
    return before > 0 ? 100 * (after - before) / before : after > 0 ? INFINITY : 0;
}

bool change_is_noise(const struct compared_function *function,
                     const struct compared_function *total, enum measure_id measure)
{
    uint64_t change = compared_distance(function, measure);
    if (measure != MEASURE_TIME)
        return change == 0;
    uint64_t raw_run_ns = total->values[MEASURE_TIME][BEFORE] + total->correction_ns / 2;
    return change < NOISE_NS || change < raw_run_ns / NOISE_PARTS_OF_RUN ||
           change < function->correction_ns / NOISE_PARTS_OF_CORRECTION;
}
