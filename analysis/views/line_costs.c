#include "analysis/views/line_costs.h"

#include "analysis/views/cpu_usage.h"
#include "base/hash.h"

typedef uint64_t cost_list[COST_KINDS];

struct line_key {
    const struct function_cost *function;
    const char *file;
    uint64_t line;
};

struct collector {
    GPtrArray *functions;
    GHashTable *by_function, *by_line;
};

/* `costs` has a last element for the rows that have no stack. */
static uint64_t *costs_at(const struct profile *profile, cost_list *costs, uint32_t stack)
{
    return costs[MIN(stack, profile->frames->len)];
}

static void add_costs(uint64_t *sum, const uint64_t *more, enum cost_kind from, enum cost_kind to)
{
    for (enum cost_kind kind = from; kind < to; kind++)
        sum[kind] += more[kind];
}

static cost_list *frame_costs(const struct profile *profile)
{
    cost_list *costs = g_new0(cost_list, profile->frames->len + 1);

    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *row = PROFILE_ROW(profile->samples, sample, i);
        costs_at(profile, costs, row->stack)[COST_SELF_SAMPLES] += row->samples;
        costs_at(profile, costs, row->stack)[COST_SAMPLES] += row->samples;
    }
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *row = PROFILE_ROW(profile->allocations, allocation, i);
        costs_at(profile, costs, row->stack)[COST_ALLOCATIONS] += row->allocations;
        costs_at(profile, costs, row->stack)[COST_BYTES] += row->bytes;
    }
    for (unsigned i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *row = PROFILE_ROW(profile->waits, wait, i);
        costs_at(profile, costs, row->waiter)[COST_WAITS] += row->waits;
        costs_at(profile, costs, row->waiter)[COST_WAIT_NS] += row->wait_ns;
    }
    for (unsigned i = profile->frames->len; i-- > 0;)
        add_costs(costs_at(profile, costs, PROFILE_ROW(profile->frames, frame, i)->caller),
                  costs[i], COST_SAMPLES, COST_KINDS);
    return costs;
}

static guint key_hash(gconstpointer pointer)
{
    const struct line_key *key = pointer;

    return (guint)hash_combine(hash_combine((uintptr_t)key->function, (uintptr_t)key->file),
                               key->line);
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct line_key)) == 0;
}

static struct function_cost *function_for(struct collector *collector,
                                          const struct named_symbol *named, const char *module)
{
    struct function_cost *function = g_hash_table_lookup(collector->by_function, named);

    if (!function) {
        function = g_new(struct function_cost, 1);
        *function = (struct function_cost){named->name, named->label, module,
                                           .lines = g_ptr_array_new_with_free_func(g_free)};
        g_hash_table_insert(collector->by_function, (void *)named, function);
        g_ptr_array_add(collector->functions, function);
    }
    return function;
}

/* The line of a function's definition is not where its costs arose. */
static struct line_cost *line_for(struct collector *collector, struct function_cost *function,
                                  const struct profile_frame *frame)
{
    const bool is_known = frame->returns_here && frame->symbol.file && frame->symbol.line;
    const struct line_key key = {function, is_known ? frame->symbol.file : NULL,
                                 is_known ? frame->symbol.line : 0};
    struct line_cost *line = g_hash_table_lookup(collector->by_line, &key);

    if (frame_has_definition_line(frame))
        function->definition = &frame->symbol;
    if (!line) {
        line = g_new(struct line_cost, 1);
        *line = (struct line_cost){key.file, (uint32_t)key.line};
        g_hash_table_insert(collector->by_line, g_memdup2(&key, sizeof key), line);
        g_ptr_array_add(function->lines, line);
    }
    return line;
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct line_cost *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->file != b->file)
        return !a->file ? 1 : !b->file ? -1 : strcmp(a->file, b->file);
    return (a->line > b->line) - (a->line < b->line);
}

static int most_first(gconstpointer left, gconstpointer right)
{
    const struct function_cost *a = *(void *const *)left, *b = *(void *const *)right;

    for (enum cost_kind kind = COST_SAMPLES; kind < COST_KINDS; kind++)
        if (a->costs[kind] != b->costs[kind])
            return a->costs[kind] < b->costs[kind] ? 1 : -1;
    return strcmp(a->label, b->label);
}

static void function_free(void *pointer)
{
    struct function_cost *function = pointer;

    g_ptr_array_unref(function->lines);
    g_free(function);
}

/* `sums` has, for each frame, the costs that it counts towards, or NULL. */
static void add_up(const struct profile *profile, cost_list *costs, uint64_t *const *sums)
{
    g_autofree bool *outermost = outermost_frames(profile, (const void *const *)sums);

    for (unsigned i = 0; i < profile->frames->len; i++)
        if (sums[i])
            add_costs(sums[i], costs[i], 0, outermost[i] ? COST_KINDS : COST_SAMPLES);
}

GPtrArray *line_costs_of(const struct profile *profile, const bool *chosen)
{
    const unsigned count = profile->frames->len;
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_line = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
    struct collector collector = {g_ptr_array_new_with_free_func(function_free), by_function,
                                  by_line};
    struct function_names *names = function_names_new(profile);
    g_autofree cost_list *costs = frame_costs(profile);
    g_autofree uint64_t **of_function = g_new0(uint64_t *, count + 1);
    g_autofree uint64_t **of_line = g_new0(uint64_t *, count + 1);

    for (unsigned i = 0; i < count; i++) {
        const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, i);
        if (!chosen[i] ||
            !(costs[i][COST_SAMPLES] || costs[i][COST_ALLOCATIONS] || costs[i][COST_WAITS]))
            continue;
        struct function_cost *function = function_for(&collector, names->of_frame[i],
                                                      profile_module_path(profile, &frame->symbol));
        of_function[i] = function->costs;
        of_line[i] = line_for(&collector, function, frame)->costs;
    }
    add_up(profile, costs, of_function);
    add_up(profile, costs, of_line);
    for (unsigned i = 0; i < collector.functions->len; i++)
        g_ptr_array_sort(((struct function_cost *)collector.functions->pdata[i])->lines, by_place);
    g_ptr_array_sort(collector.functions, most_first);
    function_names_free(names);
    return collector.functions;
}
