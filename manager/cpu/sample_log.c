#include "manager/cpu/sample_log.h"

#include <inttypes.h>

#include "base/hash.h"

struct sample_log {
    uint64_t room;
    bool keeps_latest;
    GArray *points;     /* of struct cpu_sample; a ring if it keeps the latest */
    GHashTable *counts; /* by stack */
    uint64_t offered;
    unsigned halvings; /* one sample in 2 to this power is on the timeline */
};

struct sample_log *sample_log_new(uint64_t room, bool keeps_latest)
{
    const struct sample_log log = {MAX(room, 1), keeps_latest,
                                   g_array_new(false, false, sizeof(struct cpu_sample)),
                                   g_hash_table_new(NULL, NULL)};

    return g_memdup2(&log, sizeof log);
}

void sample_log_free(struct sample_log *log)
{
    g_array_unref(log->points);
    g_hash_table_unref(log->counts);
    g_free(log);
}

static struct cpu_sample *point_at(const struct sample_log *log, guint index)
{
    return &g_array_index(log->points, struct cpu_sample, index);
}

static void count(struct sample_log *log, const struct cpu_sample *sample)
{
    const size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(log->counts, sample->stack));

    g_hash_table_insert(log->counts, (void *)sample->stack,
                        GSIZE_TO_POINTER(before + sample->count));
}

/* The choice is by a hash. Every second sample would be every sample of one of two busy threads. */
static bool is_kept(const struct sample_log *log, const struct cpu_sample *sample)
{
    return log->halvings == 0 ||
           hash_mix(hash_mix(sample->time) + sample->tid) >> (64 - log->halvings) == 0;
}

static void thin(struct sample_log *log, uint64_t room)
{
    enum { MAX_HALVINGS = 30 };

    while (log->points->len > room && log->halvings < MAX_HALVINGS) {
        guint kept = 0;
        log->halvings++;
        for (guint i = 0; i < log->points->len; i++)
            if (is_kept(log, point_at(log, i)))
                *point_at(log, kept++) = *point_at(log, i);
        g_array_set_size(log->points, kept);
    }
}

void sample_log_add(struct sample_log *log, const struct cpu_sample *sample)
{
    count(log, sample);
    if (log->keeps_latest && log->points->len == log->room)
        *point_at(log, (guint)(log->offered % log->room)) = *sample;
    else if (is_kept(log, sample))
        g_array_append_val(log->points, *sample);
    log->offered++;
    thin(log, log->room);
}

uint64_t sample_log_kept(const struct sample_log *log)
{
    return log->points->len;
}

static int compare_times(const void *left, const void *right)
{
    const struct cpu_sample *a = left, *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

void sample_log_finish(struct sample_log *log, uint64_t start, uint64_t room)
{
    guint early = 0;

    g_array_sort(log->points, compare_times);
    while (log->keeps_latest && early < log->points->len && point_at(log, early)->time < start)
        early++;
    g_array_remove_range(log->points, 0, early);
    if (log->keeps_latest)
        g_hash_table_remove_all(log->counts);
    for (guint i = 0; log->keeps_latest && i < log->points->len; i++)
        count(log, point_at(log, i));
    log->keeps_latest = false;
    thin(log, room);
}

void sample_log_offer(const struct sample_log *log, uint64_t period_ns, struct recent_rows *rows)
{
    GHashTableIter all;
    void *stack, *samples;

    for (g_hash_table_iter_init(&all, log->counts); g_hash_table_iter_next(&all, &stack, &samples);)
        recent_rows_offer(rows, SCHEMA_SAMPLES, stack,
                          &(struct profile_sample){0, GPOINTER_TO_SIZE(samples),
                                                   GPOINTER_TO_SIZE(samples) * period_ns},
                          (struct row_stacks){stack});
}

void sample_log_export(const struct sample_log *log, struct symbol_registry *symbols,
                       uint64_t period_ns, struct profile *profile)
{
    struct profile_builder *builder = profile_builder_new(profile);
    struct stack_export *stacks = stack_export_new(symbols, builder);
    GHashTableIter all;
    void *stack, *samples;

    for (g_hash_table_iter_init(&all, log->counts); g_hash_table_iter_next(&all, &stack, &samples);)
        profile_builder_add(builder, SCHEMA_SAMPLES,
                            &(struct profile_sample){stack_export_row(stacks, stack),
                                                     GPOINTER_TO_SIZE(samples),
                                                     GPOINTER_TO_SIZE(samples) * period_ns});
    for (guint i = 0; i < log->points->len; i++) {
        const struct cpu_sample *sample = point_at(log, i);
        const struct profile_sample_point point = {sample->time,
                                                   sample->pid,
                                                   sample->tid,
                                                   sample->cpu,
                                                   stack_export_row(stacks, sample->stack),
                                                   (uint64_t)sample->count << log->halvings};
        g_array_append_val(profile->sample_points, point);
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
    if (log->halvings > 0)
        profile_add_note(profile, 0,
                         PROFILE_SAMPLES_THINNED "%" PRIu64 "; the profile counts them all",
                         UINT64_C(1) << log->halvings);
}
