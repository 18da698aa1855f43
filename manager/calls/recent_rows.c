#include "manager/calls/recent_rows.h"

#include "base/units.h"
#include "manager/calls/stack_export.h"

enum { BRIEF_WAIT_NS = 100 * NS_PER_MS };

struct changed_row {
    enum schema_table_id table;
    struct row_stacks stacks;
    union {
        struct profile_sample sample;
        struct profile_wait wait;
        struct profile_stuck stuck;
        struct profile_io io;
        struct profile_allocation allocation;
    } row;
};

struct recent_rows {
    GHashTable *earlier[SCHEMA_TABLES]; /* by key: each row as it was last offered */
    GArray *changes;                    /* of struct changed_row */
};

struct recent_rows *recent_rows_new(void)
{
    struct recent_rows *recent = g_new(struct recent_rows, 1);

    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        recent->earlier[id] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    recent->changes = g_array_new(false, false, sizeof(struct changed_row));
    return recent;
}

void recent_rows_free(struct recent_rows *recent)
{
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        g_hash_table_unref(recent->earlier[id]);
    g_array_unref(recent->changes);
    g_free(recent);
}

void recent_rows_offer(struct recent_rows *recent, enum schema_table_id id, const void *key,
                       const void *row, struct row_stacks stacks)
{
    const struct schema_table *table = &schema_tables[id];
    void *earlier = g_hash_table_lookup(recent->earlier[id], key);
    struct changed_row change = {id, stacks};
    bool has_changed = false;

    g_assert(table->row_size <= sizeof change.row);
    if (!earlier)
        g_hash_table_insert(recent->earlier[id], (void *)key, earlier = g_malloc0(table->row_size));
    memcpy(&change.row, row, table->row_size);
    for (unsigned i = 0; i < table->field_count; i++) {
        const struct schema_field *field = &table->fields[i];
        if (field->rule != SCHEMA_SUM)
            continue;
        const uint64_t difference = schema_get(field, row) - schema_get(field, earlier);
        schema_set(field, &change.row, difference);
        has_changed |= difference != 0;
    }
    if (!has_changed)
        return;
    memcpy(earlier, row, table->row_size);
    g_array_append_val(recent->changes, change);
}

void recent_rows_offer_unfinished(struct recent_rows *recent, struct profile_stuck row,
                                  const struct stack *stack, uint64_t start, uint64_t now)
{
    struct changed_row change = {SCHEMA_STUCK, {stack}, {.stuck = row}};

    change.row.stuck.wait_ns = now - start;
    change.row.stuck.others_ran = true;
    if (now >= start + BRIEF_WAIT_NS)
        g_array_append_val(recent->changes, change);
}

void recent_rows_export(struct recent_rows *recent, struct symbol_registry *symbols,
                        struct profile *profile)
{
    struct profile_builder *builder = profile_builder_new(profile);
    struct stack_export *stacks = stack_export_new(symbols, builder);

    for (guint i = 0; i < recent->changes->len; i++) {
        struct changed_row *change = &g_array_index(recent->changes, struct changed_row, i);
        const struct schema_table *table = &schema_tables[change->table];
        const struct stack *next = change->stacks.first;
        for (unsigned field = 0; field < table->field_count; field++) {
            if (table->fields[field].type != SCHEMA_REFERENCE)
                continue;
            schema_set(&table->fields[field], &change->row, stack_export_row(stacks, next));
            next = change->stacks.second;
        }
        profile_builder_add(builder, change->table, &change->row);
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
    recent_rows_discard(recent);
}

void recent_rows_discard(struct recent_rows *recent)
{
    g_array_set_size(recent->changes, 0);
}
