#include "analysis/views/comparison.h"

#include <math.h>

#include "analysis/views/corrected.h"
#include "analysis/views/function_names.h"
#include "base/units.h"

enum { NOISE_NS = NS_PER_MS, NOISE_PARTS_OF_RUN = 100, NOISE_PARTS_OF_CORRECTION = 10 };
enum { NOISE_DEVIATIONS = 3 };

struct pairing {
    struct function_names *names[2];
    GHashTable *namesakes[2]; /* by name */
    GHashTable *depths;       /* by name; see path_depth */
    GHashTable *by_label;
    GPtrArray *functions;
};

static bool share_a_tail(const GPtrArray *before, const GPtrArray *after, unsigned depth)
{
    g_autoptr(GHashTable) tails = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < before->len; i++)
        g_hash_table_add(tails,
                         (char *)path_tail(((struct named_symbol *)before->pdata[i])->path, depth));
    for (unsigned i = 0; i < after->len; i++)
        if (g_hash_table_contains(tails,
                                  path_tail(((struct named_symbol *)after->pdata[i])->path, depth)))
            return true;
    return false;
}

/* How many components of their paths pair the functions of this name. It is 0 if the name is
 * enough, or if no path is in both runs, as when only one has debug information. */
static unsigned path_depth(const struct pairing *pairing, const char *name)
{
    const GPtrArray *before = g_hash_table_lookup(pairing->namesakes[BEFORE], name);
    const GPtrArray *after = g_hash_table_lookup(pairing->namesakes[AFTER], name);
    const unsigned depth = MAX(before && before->len > 1 ? distinct_path_depth(before) : 0,
                               after && after->len > 1 ? distinct_path_depth(after) : 0);
    return depth > 0 && before && after && !share_a_tail(before, after, depth) ? 0 : depth;
}

static const char *pairing_path(struct pairing *pairing, const struct named_symbol *named)
{
    void *depth;
    if (!g_hash_table_lookup_extended(pairing->depths, named->name, NULL, &depth)) {
        depth = GUINT_TO_POINTER(path_depth(pairing, named->name));
        g_hash_table_insert(pairing->depths, (char *)named->name, depth);
    }
    return depth && *named->path ? path_tail(named->path, GPOINTER_TO_UINT(depth)) : NULL;
}

/* `named` and `symbol` are NULL for an unknown stack. */
static struct compared_function *function_of(struct pairing *pairing, enum side side,
                                             const struct named_symbol *named,
                                             const struct profile_symbol *symbol)
{
    const char *name = named ? named->name : profile_name(NULL);
    const char *path = named ? pairing_path(pairing, named) : NULL;
    g_autofree char *label = path ? g_strdup_printf("%s (%s)", name, path) : g_strdup(name);
    struct compared_function *function = g_hash_table_lookup(pairing->by_label, label);
    if (!function) {
        function = g_new(struct compared_function, 1);
        *function = (struct compared_function){name, path, g_steal_pointer(&label),
                                               .in_baseline = side == BEFORE};
        g_hash_table_insert(pairing->by_label, function->label, function);
        g_ptr_array_add(pairing->functions, function);
    }
    if (symbol)
        function->symbols[side] = g_slist_prepend(function->symbols[side], (void *)symbol);
    return function;
}

static void add_side(struct pairing *pairing, const struct profile *profile, enum side side)
{
    const struct function_names *names = pairing->names[side];
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *row = PROFILE_ROW(profile->functions, function, i);
        struct compared_function *function =
            function_of(pairing, side, names->of_function[i], &row->symbol);
        function->values[MEASURE_TIME][side] += times[i].self_ns;
        function->values[MEASURE_CALLS][side] += row->calls;
        function->correction_ns += row->self_ns - times[i].self_ns;
        function->muted |= row->muted;
    }
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        struct compared_function *function =
            site->stack == PROFILE_NONE
                ? function_of(pairing, side, NULL, NULL)
                : function_of(pairing, side, names->of_frame[site->stack],
                              &PROFILE_ROW(profile->frames, frame, site->stack)->symbol);
        function->values[MEASURE_ALLOCATIONS][side] += site->allocations;
        function->values[MEASURE_BYTES][side] += site->bytes;
        function->values[MEASURE_PEAK][side] += site->peak_bytes;
        function->values[MEASURE_LEAKED][side] += site->leaked_bytes;
    }
}

/* Our own time is no part of the program's. Call it after add_side, which decides `in_baseline`. */
static void add_samples(struct pairing *pairing, const struct profile *profile, enum side side)
{
    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *row = PROFILE_ROW(profile->samples, sample, i);
        const struct profile_symbol *symbol =
            row->stack == PROFILE_NONE ? NULL
                                       : &PROFILE_ROW(profile->frames, frame, row->stack)->symbol;
        if (symbol && g_strcmp0(symbol->name, PROFILE_OWN_FRAME) == 0)
            continue;
        const unsigned known = pairing->functions->len;
        struct compared_function *function = function_of(
            pairing, side, symbol ? pairing->names[side]->of_frame[row->stack] : NULL, symbol);
        function->in_baseline &= pairing->functions->len == known;
        function->values[MEASURE_CPU][side] += row->cpu_ns;
        function->samples += row->samples;
    }
}

static void function_free(void *pointer)
{
    struct compared_function *function = pointer;
    g_free(function->label);
    g_slist_free(function->symbols[BEFORE]);
    g_slist_free(function->symbols[AFTER]);
    g_free(function);
}

GPtrArray *compare_profiles(const struct profile *before, const struct profile *after)
{
    g_autoptr(GHashTable) depths = g_hash_table_new(g_str_hash, g_str_equal),
                          by_label = g_hash_table_new(g_str_hash, g_str_equal);
    struct pairing pairing = {{function_names_new(before), function_names_new(after)},
                              .depths = depths,
                              .by_label = by_label,
                              .functions = g_ptr_array_new_with_free_func(function_free)};
    for (enum side side = BEFORE; side <= AFTER; side++)
        pairing.namesakes[side] = function_names_by_name(pairing.names[side]);
    add_side(&pairing, before, BEFORE);
    add_side(&pairing, after, AFTER);
    add_samples(&pairing, before, BEFORE);
    add_samples(&pairing, after, AFTER);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        g_hash_table_unref(pairing.namesakes[side]);
        function_names_free(pairing.names[side]);
    }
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
        total.samples += function->samples;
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

/* The difference of two counts of samples has their sum as its variance. */
static bool is_within_sampling_error(const struct compared_function *function)
{
    const uint64_t *ns = function->values[MEASURE_CPU];
    const double part =
        (double)compared_distance(function, MEASURE_CPU) / ((double)ns[BEFORE] + (double)ns[AFTER]);
    return part * part * (double)function->samples <= NOISE_DEVIATIONS * NOISE_DEVIATIONS;
}

bool change_is_noise(const struct compared_function *function,
                     const struct compared_function *total, enum measure_id measure,
                     uint64_t least_count)
{
    uint64_t change = compared_distance(function, measure);
    if (measure == MEASURE_CPU)
        return change == 0 || change < total->values[measure][BEFORE] / NOISE_PARTS_OF_RUN ||
               is_within_sampling_error(function);
    if (measure != MEASURE_TIME)
        return change < MAX(least_count, 1);
    uint64_t raw_run_ns = total->values[MEASURE_TIME][BEFORE] + total->correction_ns / 2;
    return change < NOISE_NS || change < raw_run_ns / NOISE_PARTS_OF_RUN ||
           change < function->correction_ns / NOISE_PARTS_OF_CORRECTION;
}
