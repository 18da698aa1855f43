#include "cli/cut/counter_thinner.h"

#include <math.h>

#include "base/hash.h"
#include "formats/util/packed_record.h"
#include "fxt/keys.h"
#include "support/extremes.h"

enum { MAX_SERIES = 1 << 14 };

struct counter_thinner {
    struct budget *budget;
    struct fxt_writer *writer;
    GHashTable *groups; /* from a series' first sample, which stands for the series */
    uint64_t series_count;
};

/* Consecutive samples of one series, of which two will stay. */
struct group {
    struct counter_thinner *thinner;
    struct extremes extremes;
    struct fxt_record *least, *greatest; /* copies of those two samples */
    uint64_t samples;
};

static guint series_hash(const void *key)
{
    const struct fxt_record *sample = key;
    return fxt_string_hash(&sample->name) ^ hash_32(sample->event.id + sample->thread.pid);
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

static void write_sample(const struct counter_thinner *thinner, const struct fxt_record *sample)
{
    if (budget_admit(thinner->budget, sample))
        fxt_write(thinner->writer, sample);
}

static void write_group(struct group *group)
{
    if (group->samples == 0)
        return;
    write_sample(group->thinner, group->greatest);
    if (group->least->time != group->greatest->time)
        write_sample(group->thinner, group->least);
    g_clear_pointer(&group->least, g_free);
    g_clear_pointer(&group->greatest, g_free);
    group->samples = 0;
}

static void finish_group(void *group)
{
    write_group(group);
    g_free(group);
}

struct counter_thinner *counter_thinner_new(struct budget *budget, struct fxt_writer *writer)
{
    struct counter_thinner *thinner = g_new(struct counter_thinner, 1);
    *thinner = (struct counter_thinner){
        budget, writer, g_hash_table_new_full(series_hash, same_series, g_free, finish_group), 0};
    return thinner;
}

static struct group *group_of(struct counter_thinner *thinner, const struct fxt_record *sample)
{
    struct group *group = g_hash_table_lookup(thinner->groups, sample);
    if (group)
        return group;
    if (g_hash_table_size(thinner->groups) == MAX_SERIES)
        g_hash_table_remove_all(thinner->groups);
    group = g_new0(struct group, 1);
    group->thinner = thinner;
    g_hash_table_insert(thinner->groups, packed_record_copy(sample), group);
    thinner->series_count++;
    return group;
}

/* Leaves room in the quota for the last, partial group of each series. */
static uint64_t group_size(const struct counter_thinner *thinner)
{
    uint64_t groups = thinner->budget->quota[BUDGET_COUNTER] / 2;
    groups -= MIN(groups, thinner->series_count);
    return groups ? thinner->budget->demand[BUDGET_COUNTER] / groups + 1 : UINT64_MAX;
}

static void replace(struct fxt_record **held, const struct fxt_record *sample)
{
    g_free(*held);
    *held = packed_record_copy(sample);
}

/* Returns as extremes_add does. A NaN is no peak, so it must not displace one. */
static unsigned add_to_extremes(struct group *group, const struct fxt_record *sample)
{
    const union {
        double real;
        uint64_t bits;
    } value = {height(sample)};
    const struct counter_point point = {sample->time, ordered_from_double_bits(value.bits)};
    if (group->samples > 0)
        return isnan(value.real) ? 0 : extremes_add(&group->extremes, point);
    group->extremes = (struct extremes){point, point};
    return EXTREME_LEAST | EXTREME_GREATEST;
}

void counter_thinner_add(struct counter_thinner *thinner, const struct fxt_record *sample)
{
    if (thinner->budget->quota[BUDGET_COUNTER] == thinner->budget->demand[BUDGET_COUNTER]) {
        write_sample(thinner, sample);
        return;
    }
    struct group *group = group_of(thinner, sample);
    const unsigned replaced = add_to_extremes(group, sample);
    if (replaced & EXTREME_LEAST)
        replace(&group->least, sample);
    if (replaced & EXTREME_GREATEST)
        replace(&group->greatest, sample);
    if (++group->samples >= group_size(thinner))
        write_group(group);
}

void counter_thinner_finish(struct counter_thinner *thinner)
{
    g_hash_table_destroy(thinner->groups);
    g_free(thinner);
}
