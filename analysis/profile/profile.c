#include "analysis/profile/profile.h"

#include "analysis/profile/schema.h"

struct profile *profile_new(void)
{
    struct profile *profile = g_new0(struct profile, 1);
    for (enum schema_table_id id = SCHEMA_FIRST_ARRAY; id < SCHEMA_TABLES; id++)
        *schema_array(profile, id) = g_array_new(FALSE, TRUE, schema_tables[id].row_size);
    profile->strings = g_string_chunk_new(1 << 16);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    for (unsigned i = 0; i < profile->functions->len; i++)
        histogram_clear(&PROFILE_ROW(profile->functions, function, i)->durations);
    for (enum schema_table_id id = SCHEMA_FIRST_ARRAY; id < SCHEMA_TABLES; id++)
        g_array_unref(*schema_array(profile, id));
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

const char *profile_intern(struct profile *profile, const char *text)
{
    return text ? g_string_chunk_insert_const(profile->strings, text) : NULL;
}

void profile_add_note(struct profile *profile, uint64_t lost, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct profile_note note = {profile_intern(profile, text), lost};
    g_array_append_val(profile->notes, note);
}

const struct profile_note *profile_find_note(const struct profile *profile, const char *start)
{
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->text && g_str_has_prefix(note->text, start))
            return note;
    }
    return NULL;
}

const struct profile_note *profile_thinning_note(const struct profile *profile)
{
    return profile_find_note(profile, PROFILE_SAMPLES_THINNED);
}

uint64_t profile_sample_count(const struct profile *profile)
{
    uint64_t samples = 0;

    for (unsigned i = 0; i < profile->samples->len; i++)
        samples += PROFILE_ROW(profile->samples, sample, i)->samples;
    return samples;
}

uint64_t profile_sampled_ns(const struct profile *profile)
{
    uint64_t ns = 0;

    for (unsigned i = 0; i < profile->samples->len; i++)
        ns += PROFILE_ROW(profile->samples, sample, i)->cpu_ns;
    return ns;
}

const struct profile_resident *profile_largest_resident(const struct profile *profile)
{
    const struct profile_resident *largest = NULL;

    for (unsigned i = 0; i < profile->residents->len; i++) {
        const struct profile_resident *row = PROFILE_ROW(profile->residents, resident, i);
        if (!largest || row->peak_bytes > largest->peak_bytes)
            largest = row;
    }
    return largest;
}
