#include "analysis/views/comparison.h"

#include <math.h>

#include "analysis/views/corrected.h"
#include "analysis/views/function_names.h"
#include "analysis/views/net_time.h"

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

static struct compared_function *function_of_stack(struct pairing *pairing, enum side side,
                                                   const struct profile *profile, uint32_t stack)
{
    return stack == PROFILE_NONE ? function_of(pairing, side, NULL, NULL)
                                 : function_of(pairing, side, pairing->names[side]->of_frame[stack],
                                               &PROFILE_ROW(profile->frames, frame, stack)->symbol);
}

/* Returns the compared function of each of the profile's, in an array that the caller frees. */
static struct compared_function **add_side(struct pairing *pairing, const struct profile *profile,
                                           enum side side)
{
    struct compared_function **of_row = g_new(struct compared_function *, profile->functions->len);
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *row = PROFILE_ROW(profile->functions, function, i);
        of_row[i] = function_of(pairing, side, pairing->names[side]->of_function[i], &row->symbol);
        of_row[i]->corrected_ns[side] += times[i].self_ns;
        of_row[i]->values[MEASURE_CALLS][side] += row->calls;
        of_row[i]->muted |= row->muted;
    }
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        struct compared_function *function = function_of_stack(pairing, side, profile, site->stack);
        function->values[MEASURE_ALLOCATIONS][side] += site->allocations;
        function->values[MEASURE_BYTES][side] += site->bytes;
        function->values[MEASURE_PEAK][side] += site->peak_bytes;
        function->values[MEASURE_LEAKED][side] += site->leaked_bytes;
    }
    for (unsigned i = 0; i < profile->mappings->len; i++) {
        const struct profile_mapping *site = PROFILE_ROW(profile->mappings, mapping, i);
        if (site->kind == MMAP_ANONYMOUS)
            function_of_stack(pairing, side, profile, site->stack)->values[MEASURE_MAPPED][side] +=
                site->live_bytes;
    }
    return of_row;
}

/* Call it once both sides are added, since a function may be muted in only one. */
static void add_times(struct compared_function **of_row, const struct profile *profile,
                      enum side side)
{
    g_autofree bool *muted = g_new(bool, profile->functions->len);
    for (unsigned i = 0; i < profile->functions->len; i++)
        muted[i] = of_row[i]->muted;
    g_autofree struct net_time *times = net_times(profile, muted);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        struct compared_function *function = of_row[i];
        function->values[MEASURE_TIME][side] += times[i].ns;
        function->waiting_ns[side] += times[i].waiting_ns;
        function->hooks_ns[side] += times[i].hooks_ns;
        function->typical_ns[side] += times[i].typical_ns;
        function->lacks_typical |= !times[i].has_typical;
        if (function->lacks_typical)
            function->typical_ns[BEFORE] = function->typical_ns[AFTER] = 0;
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
        struct compared_function *function = function_of_stack(pairing, side, profile, row->stack);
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
    g_autofree struct compared_function **of_before = add_side(&pairing, before, BEFORE);
    g_autofree struct compared_function **of_after = add_side(&pairing, after, AFTER);
    add_times(of_before, before, BEFORE);
    add_times(of_after, after, AFTER);
    add_samples(&pairing, before, BEFORE);
    add_samples(&pairing, after, AFTER);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        g_hash_table_unref(pairing.namesakes[side]);
        function_names_free(pairing.names[side]);
    }
    return pairing.functions;
}

static void add_to_total(struct compared_function *total, const struct compared_function *function,
                         enum side side)
{
    for (enum measure_id measure = 0; measure < MEASURE_COUNT; measure++)
        if (measure != MEASURE_CALLS || !function->muted)
            total->values[measure][side] += function->values[measure][side];
    total->waiting_ns[side] += function->waiting_ns[side];
    total->hooks_ns[side] += function->hooks_ns[side];
    total->typical_ns[side] += function->typical_ns[side];
}

static uint64_t resident_bytes(const struct profile *profile)
{
    const struct profile_resident *resident = profile_largest_resident(profile);
    return resident ? profile_resident_without_buffers(resident) : 0;
}

struct compared_function compared_total(const GPtrArray *functions, const struct profile *before,
                                        const struct profile *after)
{
    struct compared_function total = {
        .in_baseline = true,
        .values[MEASURE_RESIDENT] = {resident_bytes(before), resident_bytes(after)}};
    for (unsigned i = 0; i < functions->len; i++) {
        const struct compared_function *function = functions->pdata[i];
        add_to_total(&total, function, BEFORE);
        add_to_total(&total, function, AFTER);
        total.samples += function->samples;
    }
    return total;
}

uint64_t compared_distance(const uint64_t values[2])
{
    return MAX(values[BEFORE], values[AFTER]) - MIN(values[BEFORE], values[AFTER]);
}

double compared_change(const uint64_t values[2])
{
    double before = (double)values[BEFORE], after = (double)values[AFTER];
    return before > 0 ? 100 * (after - before) / before : after > 0 ? INFINITY : 0;
}
