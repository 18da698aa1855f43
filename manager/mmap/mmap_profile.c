#include "manager/mmap/mmap_profile.h"

#include "manager/calls/stack_export.h"
#include "manager/heap/allocation_stacks.h"

/* The state is a hash table from each stack to an array of rows, one for each kind. */
void *mmap_profile_new(struct recording *recording)
{
    (void)recording;
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void mmap_profile_free(void *state)
{
    g_hash_table_unref(state);
}

void mmap_profile_add(struct recording *recording, const struct mapped_memory *memory,
                      bool was_replaced)
{
    GHashTable *sums = recording_family(recording, FAMILY_MMAP);
    GHashTableIter sites;
    void *stack, *value;

    for (g_hash_table_iter_init(&sites, memory->sites);
         g_hash_table_iter_next(&sites, &stack, &value);) {
        const struct mmap_site *site = value;
        struct profile_mapping *rows = g_hash_table_lookup(sums, stack);
        if (!rows)
            g_hash_table_insert(sums, stack, rows = g_new0(struct profile_mapping, MMAP_KINDS));
        for (enum mmap_kind kind = 0; kind < MMAP_KINDS; kind++) {
            rows[kind].mappings += site->of_kind[kind].mappings;
            rows[kind].bytes += site->of_kind[kind].bytes;
            rows[kind].peak_bytes += mmap_site_at_peak(memory, site, kind);
            rows[kind].live_bytes += was_replaced ? 0 : site->of_kind[kind].live_bytes;
        }
    }
}

void mmap_profile_export(struct recording *recording, struct profile *profile)
{
    struct symbol_registry *symbols = recording_symbols(recording);
    struct profile_builder *builder = profile_builder_new(profile);
    struct stack_export *stacks = stack_export_new(symbols, builder);
    GHashTableIter sums;
    void *stack, *value;

    for (g_hash_table_iter_init(&sums, recording_family(recording, FAMILY_MMAP));
         g_hash_table_iter_next(&sums, &stack, &value);) {
        for (enum mmap_kind kind = 0; kind < MMAP_KINDS; kind++) {
            struct profile_mapping row = ((const struct profile_mapping *)value)[kind];
            if (row.mappings == 0)
                continue;
            row.stack = stack_export_row(stacks, mapping_caller(symbols, stack));
            row.kind = kind;
            profile_builder_add(builder, SCHEMA_MAPPINGS, &row);
        }
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
}
