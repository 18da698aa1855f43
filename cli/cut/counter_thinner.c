#include "cli/cut/counter_thinner.h"

#include "formats/util/packed_record.h"
#include "fxt/keys.h"

enum { MAX_SERIES = 1 << 14 };

struct counter_thinner {
    struct budget *budget;
    struct fxt_writer *writer;
    GHashTable *groups; /* from a series' first sample, which stands for the series */
    uint64_t series_count;
};

struct group {
    struct counter_thinner *counters;
    struct fxt_record *lowest, *highest;
    uint64_t samples;
};

static guint series_hash(const void *key)
{
    const struct fxt_record *sample = key;
    return fxt_string_hash(&sample->name) ^ scatter_id(sample->event.id + sample->thread.pid);
}

static gboolean same_series(const void *left, const void *right)
{
    const struct fxt_record *a = left, *b = right;
    return a->event.id == b->event.id && a->thread.pid == b->thread.pid &&
           fxt_string_equal(&a->name, &b->name);
}

/* Several values make a stacked chart, whose height is their sum. */
static double height(const struct fxt_record *sample)
{
    double sum = 0;
    for (unsigned i = 0; i < sample->argument_count; i++) {
        const struct fxt_argument *value = &sample->arguments[i];
        if (value->type == FXT_ARGUMENT_DOUBLE)
            sum += value->real;
        else if (value->type == FXT_ARGUMENT_INT32 || value->type == FXT_ARGUMENT_INT64)
            sum += (double)value->signed_value;
        else if (value->type == FXT_ARGUMENT_UINT32 || value->type == FXT_ARGUMENT_UINT64)
            sum += (double)value->unsigned_value;
    }
    return sum;
}

static void write_sample(const struct counter_thinner *counters, const struct fxt_record *sample)
{
    if (budget_admit(counters->budget, sample))
        fxt_write(counters->writer, sample);
}

static void write_group(struct group *group)
{
    if (group->samples == 0)
        return;
    write_sample(group->counters, group->highest);
    if (group->lowest->time != group->highest->time)
        write_sample(group->counters, group->lowest);
    g_clear_pointer(&group->lowest, g_free);
    g_clear_pointer(&group->highest, g_free);
    group->samples = 0;
}

static void finish_group(void *group)
{
    write_group(group);
    g_free(group);
}

struct counter_thinner *counter_thinner_new(struct budget *budget, struct fxt_writer *writer)
{
    struct counter_thinner *counters = g_new(struct counter_thinner, 1);
    *counters = (struct counter_thinner){
        budget, writer, g_hash_table_new_full(series_hash, same_series, g_free, finish_group), 0};
    return counters;
}

static struct group *group_of(struct counter_thinner *counters, const struct fxt_record *sample)
{
    struct group *group = g_hash_table_lookup(counters->groups, sample);
    if (group)
        return group;
    if (g_hash_table_size(counters->groups) == MAX_SERIES)
        g_hash_table_remove_all(counters->groups);
    group = g_new0(struct group, 1);
    group->counters = counters;
    g_hash_table_insert(counters->groups, packed_record_copy(sample), group);
    counters->series_count++;
    return group;
}

/* Leaves room in the quota for the last, partial group of each series. */
static uint64_t group_size(const struct counter_thinner *counters)
{
    uint64_t groups = counters->budget->quota[BUDGET_COUNTER] / 2;
    groups -= MIN(groups, counters->series_count);
    return groups ? counters->budget->demand[BUDGET_COUNTER] / groups + 1 : UINT64_MAX;
}

static void replace(struct fxt_record **held, const struct fxt_record *sample)
{
    g_free(*held);
    *held = packed_record_copy(sample);
}

void counter_thinner_add(struct counter_thinner *counters, const struct fxt_record *sample)
{
    if (counters->budget->quota[BUDGET_COUNTER] == counters->budget->demand[BUDGET_COUNTER]) {
        write_sample(counters, sample);
        return;
    }
    struct group *group = group_of(counters, sample);
    if (group->samples == 0 || height(sample) < height(group->lowest))
        replace(&group->lowest, sample);
    if (group->samples == 0 || height(sample) > height(group->highest))
        replace(&group->highest, sample);
    if (++group->samples >= group_size(counters))
        write_group(group);
}

void counter_thinner_finish(struct counter_thinner *counters)
{
    g_hash_table_destroy(counters->groups);
    g_free(counters);
}
