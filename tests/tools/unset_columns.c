/* unset_columns TRACE...: prints the table and the number of each column of the stored profile that
 * is zero, unknown or none in all of the traces. */
#include <stdio.h>

#include "analysis/profile/profile_store.h"
#include "analysis/profile/schema.h"
#include "fxt/read/reader.h"

static struct profile *stored_profile(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = fxt_reader_open(path, &error);
    struct profile_decoder *decoder = profile_decoder_new();
    const struct fxt_record *record;

    g_assert_no_error(error);
    while ((record = fxt_reader_next(reader, NULL)) && !profile_decoder_feed(decoder, record))
        continue;
    fxt_reader_close(reader);
    struct profile *profile = profile_decoder_finish(decoder, &error);
    g_assert_no_error(error);
    g_assert_nonnull(profile);
    return profile;
}

static bool is_set(const struct schema_field *field, const void *row)
{
    if (field->type == SCHEMA_HISTOGRAM)
        return schema_histogram(field, row)->length > 0;
    return schema_get(field, row) != (field->type == SCHEMA_REFERENCE ? PROFILE_NONE : 0);
}

static bool is_set_in_any(const GPtrArray *profiles, enum schema_table_id id, unsigned column)
{
    for (guint i = 0; i < profiles->len; i++)
        for (unsigned row = 0; row < schema_row_count(profiles->pdata[i], id); row++)
            if (is_set(&schema_tables[id].fields[column], schema_row(profiles->pdata[i], id, row)))
                return true;
    return false;
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);

    for (int i = 1; i < argc; i++)
        g_ptr_array_add(profiles, stored_profile(argv[i]));
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        for (unsigned column = 0; column < schema_tables[id].field_count; column++)
            if (!is_set_in_any(profiles, id, column))
                printf("%s %u\n", schema_tables[id].name, column);
    return 0;
}
