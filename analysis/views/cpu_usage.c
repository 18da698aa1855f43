#include "analysis/views/cpu_usage.h"

#include "base/hash.h"

static const struct named_symbol UNKNOWN_FUNCTION = {"(unknown)", "", "(unknown)", 0};
static const struct profile_symbol UNKNOWN_SYMBOL = {.module = PROFILE_NONE};

static uint32_t caller_of(const struct profile *profile, uint32_t frame)
{
    return PROFILE_ROW(profile->frames, frame, frame)->caller;
}

/* One depth-first walk, in which `open` has the keys of the frames that it is inside. */
bool *outermost_frames(const struct profile *profile, const void *const *keys)
{
    const uint32_t count = profile->frames->len;
    bool *outermost = g_new0(bool, count + 1);
    g_autofree uint32_t *first_callee = g_new(uint32_t, count + 1);
    g_autofree uint32_t *next_sibling = g_new(uint32_t, count + 1);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);

    memset(first_callee, 0xff, (count + 1) * sizeof *first_callee);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *list = &first_callee[MIN(caller_of(profile, i), count)];
        next_sibling[i] = *list;
        *list = i;
    }
    for (uint32_t at = first_callee[count]; at != PROFILE_NONE;) {
        outermost[at] = g_hash_table_add(open, (void *)keys[at]);
        uint32_t next = first_callee[at];
        for (; next == PROFILE_NONE && at != PROFILE_NONE; at = caller_of(profile, at)) {
            if (outermost[at])
                g_hash_table_remove(open, keys[at]);
            next = next_sibling[at];
        }
        at = next;
    }
    return outermost;
}

static void add_time(struct cpu_time *sum, struct cpu_time more)
{
    sum->samples += more.samples;
    sum->ns += more.ns;
}

static guint line_hash(gconstpointer pointer)
{
    const struct cpu_row *row = pointer;

    return (guint)hash_combine(hash_combine((uintptr_t)row->function, (uintptr_t)row->symbol->file),
                               row->symbol->line);
}

static gboolean line_equal(gconstpointer left, gconstpointer right)
{
    const struct cpu_row *a = left, *b = right;

    return a->function == b->function && a->symbol->file == b->symbol->file &&
           a->symbol->line == b->symbol->line;
}

/* `index` is by the function, or else a set of lines. */
static struct cpu_row *row_for(GPtrArray *rows, GHashTable *index, bool by_line,
                               struct cpu_row model)
{
    struct cpu_row *row = g_hash_table_lookup(index, by_line ? (void *)&model : model.function);

    if (!row) {
        g_ptr_array_add(rows, row = g_memdup2(&model, sizeof model));
        g_hash_table_insert(index, by_line ? (void *)row : (void *)model.function, row);
    }
    return row;
}

static int most_first(gconstpointer left, gconstpointer right)
{
    const struct cpu_row *a = *(struct cpu_row *const *)left, *b = *(struct cpu_row *const *)right;

    if (a->self.samples != b->self.samples)
        return a->self.samples < b->self.samples ? 1 : -1;
    if (a->total.samples != b->total.samples)
        return a->total.samples < b->total.samples ? 1 : -1;
    const int order = strcmp(a->function->label, b->function->label);
    return order ? order
                 : (a->symbol->line > b->symbol->line) - (a->symbol->line < b->symbol->line);
}

static struct cpu_row *frame_rows(const struct profile *profile, struct cpu_usage *usage)
{
    const uint32_t count = profile->frames->len;
    struct cpu_row *frames = g_new0(struct cpu_row, count + 1);

    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *sample = PROFILE_ROW(profile->samples, sample, i);
        const struct cpu_time time = {sample->samples, sample->cpu_ns};
        add_time(&frames[MIN(sample->stack, count)].self, time);
        add_time(&usage->all, time);
    }
    frames[count] = (struct cpu_row){&UNKNOWN_FUNCTION, &UNKNOWN_SYMBOL, frames[count].self,
                                     frames[count].self};
    for (uint32_t i = count; i-- > 0;) {
        frames[i].function = usage->names->of_frame[i];
        frames[i].symbol = &PROFILE_ROW(profile->frames, frame, i)->symbol;
        add_time(&frames[i].total, frames[i].self);
        if (caller_of(profile, i) != PROFILE_NONE)
            add_time(&frames[caller_of(profile, i)].total, frames[i].total);
    }
    return frames;
}

static GPtrArray *group(const struct profile *profile, const struct cpu_row *frames,
                        GHashTable *index, bool by_line)
{
    const uint32_t count = profile->frames->len;
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct cpu_row **row_of = g_new0(struct cpu_row *, count + 1);

    for (uint32_t i = 0; i <= count; i++)
        if (frames[i].total.samples > 0)
            row_of[i] = row_for(rows, index, by_line,
                                (struct cpu_row){frames[i].function, frames[i].symbol,
                                                 .frame = i < count ? i : PROFILE_NONE});
    g_autofree bool *outermost = outermost_frames(profile, (const void *const *)row_of);
    for (uint32_t i = 0; i <= count; i++) {
        if (!row_of[i])
            continue;
        add_time(&row_of[i]->self, frames[i].self);
        if (i == count || outermost[i])
            add_time(&row_of[i]->total, frames[i].total);
    }
    g_ptr_array_sort(rows, most_first);
    return rows;
}

struct cpu_usage *cpu_usage_new(const struct profile *profile)
{
    struct cpu_usage *usage = g_new0(struct cpu_usage, 1);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lines = g_hash_table_new(line_hash, line_equal);

    usage->names = function_names_new(profile);
    usage->frames = frame_rows(profile, usage);
    usage->functions = group(profile, usage->frames, functions, false);
    usage->lines = group(profile, usage->frames, lines, true);
    for (unsigned i = usage->lines->len; i-- > 0;) {
        const struct cpu_row *line = usage->lines->pdata[i];
        struct cpu_row *function = g_hash_table_lookup(functions, line->function);
        if (line->symbol->file || !function->symbol->file)
            function->symbol = line->symbol;
    }
    return usage;
}

void cpu_usage_free(struct cpu_usage *usage)
{
    g_ptr_array_unref(usage->functions);
    g_ptr_array_unref(usage->lines);
    function_names_free(usage->names);
    g_free(usage->frames);
    g_free(usage);
}
