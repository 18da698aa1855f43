#include "analysis/profile/profile_builder.h"

#include <string.h>

#include "base/hash.h"

enum { MAX_KEY_FIELDS = 12 };

/* The values of a row's key fields, and the index of the row. */
struct row_key {
    uint32_t length;
    uint32_t row;
    uint64_t values[];
};

struct profile_builder {
    struct profile *profile;
    struct {
        GHashTable *keys;
        unsigned indexed; /* this many of the table's rows are in `keys` */
    } tables[SCHEMA_TABLES];
    struct row_key *probe;
};

static guint row_key_hash(gconstpointer pointer)
{
    const struct row_key *key = pointer;
    uint64_t hash = 0;
    for (unsigned i = 0; i < key->length; i++)
        hash = hash_combine(hash, key->values[i]);
    return (guint)hash;
}

static gboolean row_key_equal(gconstpointer left, gconstpointer right)
{
    const struct row_key *a = left, *b = right;
    return memcmp(a->values, b->values, a->length * sizeof *a->values) == 0;
}

static size_t key_size(unsigned length)
{
    return sizeof(struct row_key) + length * sizeof(uint64_t);
}

struct profile_builder *profile_builder_new(struct profile *profile)
{
    struct profile_builder *builder = g_new0(struct profile_builder, 1);
    builder->profile = profile;
    builder->probe = g_malloc(key_size(MAX_KEY_FIELDS));
    for (unsigned id = 0; id < SCHEMA_TABLES; id++)
        builder->tables[id].keys = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    return builder;
}

void profile_builder_free(struct profile_builder *builder)
{
    if (!builder)
        return;
    for (unsigned id = 0; id < SCHEMA_TABLES; id++)
        g_hash_table_unref(builder->tables[id].keys);
    g_free(builder->probe);
    g_free(builder);
}

static bool has_source(const struct schema_field *address, const char *row)
{
    const char *symbol = row + address->offset - offsetof(struct profile_symbol, address);
    return ((const struct profile_symbol *)symbol)->file != NULL;
}

/* Leaves the row's key in builder->probe. Interned strings are compared by address. */
static const struct row_key *look_up(struct profile_builder *builder, enum schema_table_id id,
                                     const void *row)
{
    const struct schema_table *table = &schema_tables[id];
    struct row_key *key = builder->probe;
    key->length = 0;
    for (unsigned i = 0; i < table->field_count; i++) {
        const struct schema_field *field = &table->fields[i];
        if (field->rule == SCHEMA_KEY)
            key->values[key->length++] = schema_get(field, row);
        else if (field->rule == SCHEMA_FALLBACK_KEY)
            key->values[key->length++] = has_source(field, row) ? 0 : schema_get(field, row);
    }
    return g_hash_table_lookup(builder->tables[id].keys, key);
}

static void index_new_rows(struct profile_builder *builder, enum schema_table_id id)
{
    unsigned count = schema_row_count(builder->profile, id);
    for (unsigned row = builder->tables[id].indexed; row < count; row++) {
        if (look_up(builder, id, schema_row(builder->profile, id, row)))
            continue;
        builder->probe->row = row;
        g_hash_table_add(builder->tables[id].keys,
                         g_memdup2(builder->probe, key_size(builder->probe->length)));
    }
    builder->tables[id].indexed = count;
}

static bool has_values(const struct schema_table *table, const void *row)
{
    return G_STRUCT_MEMBER(uint64_t, row, table->presence_offset) != 0;
}

static uint64_t combined(enum schema_rule rule, uint64_t kept, uint64_t added)
{
    switch (rule) {
    case SCHEMA_SUM:
        return kept + added;
    case SCHEMA_MIN:
        return MIN(kept, added);
    case SCHEMA_MAX:
        return MAX(kept, added);
    default:
        return kept ? kept : added;
    }
}

static void join(const struct schema_table *table, void *into, const void *from)
{
    bool into_is_set = has_values(table, into), from_is_set = has_values(table, from);
    for (unsigned i = 0; i < table->field_count; i++) {
        const struct schema_field *field = &table->fields[i];
        if (field->type == SCHEMA_HISTOGRAM) {
            histogram_merge(schema_histogram(field, into), schema_histogram(field, from));
            continue;
        }
        uint64_t kept = schema_get(field, into), added = schema_get(field, from);
        if (field->rule != SCHEMA_MIN || (into_is_set && from_is_set))
            schema_set(field, into, combined(field->rule, kept, added));
        else if (!into_is_set)
            schema_set(field, into, added);
    }
}

uint32_t profile_builder_add(struct profile_builder *builder, enum schema_table_id id,
                             const void *row)
{
    const struct schema_table *table = &schema_tables[id];
    struct profile *profile = builder->profile;
    union schema_row copy;
    memcpy(&copy, row, table->row_size);
    for (unsigned i = 0; i < table->field_count; i++) {
        const struct schema_field *field = &table->fields[i];
        if (field->type == SCHEMA_STRING) {
            const char *text = (const char *)(uintptr_t)schema_get(field, row);
            schema_set(field, &copy, (uintptr_t)profile_intern(profile, text));
        }
    }

    index_new_rows(builder, id);
    const struct row_key *known = look_up(builder, id, &copy);
    uint32_t index = known ? known->row : schema_row_count(profile, id);
    if (!known)
        g_array_set_size(*schema_array(profile, id), index + 1);
    join(table, schema_row(profile, id, index), &copy);
    return index;
}

/* Weighs the hooks' costs by calls, so that correcting the sum subtracts as much as correcting each
 * part would. */
static uint64_t mean_by_calls(uint64_t a, uint64_t a_calls, uint64_t b, uint64_t b_calls)
{
    if (a_calls + b_calls == 0)
        return MAX(a, b);
    return (uint64_t)(((unsigned __int128)a * a_calls + (unsigned __int128)b * b_calls) /
                      (a_calls + b_calls));
}

void profile_add(struct profile *into, const struct profile *from)
{
    const struct profile_run before = into->run, *added = &from->run;
    struct profile_builder *builder = profile_builder_new(into);
    uint32_t *new_indexes[SCHEMA_TABLES];

    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++) {
        const struct schema_table *table = &schema_tables[id];
        unsigned count = schema_row_count(from, id);
        new_indexes[id] = g_new(uint32_t, count);
        for (unsigned index = 0; index < count; index++) {
            union schema_row row;
            memcpy(&row, schema_row(from, id, index), table->row_size);
            for (unsigned i = 0; i < table->field_count; i++) {
                const struct schema_field *field = &table->fields[i];
                if (field->type == SCHEMA_REFERENCE && schema_get(field, &row) < PROFILE_FOLDED)
                    schema_set(field, &row, new_indexes[field->target][schema_get(field, &row)]);
            }
            new_indexes[id][index] = profile_builder_add(builder, id, &row);
        }
    }
    into->run.probe_inside_ps = mean_by_calls(before.probe_inside_ps, before.calls_seen,
                                              added->probe_inside_ps, added->calls_seen);
    into->run.probe_outside_ps = mean_by_calls(before.probe_outside_ps, before.calls_seen,
                                               added->probe_outside_ps, added->calls_seen);

    for (unsigned id = 0; id < SCHEMA_TABLES; id++)
        g_free(new_indexes[id]);
    profile_builder_free(builder);
}
