#include "analysis/slices/profile_load.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profile_store.h"
#include "analysis/slices/passes.h"
#include "analysis/slices/profile_events.h"

struct reading {
    bool wants_all;           /* go on after the stored profile */
    struct slice_set *slices; /* gets every record, unless it is NULL */
    struct profile *stored;
    GError *damage; /* why a stored profile could not be used */
};

static bool is_whole(const struct profile *stored)
{
    return stored && !stored->run.has_only_samples;
}

static bool read_trace(struct reading *reading, struct fxt_reader *reader, GError **error)
{
    struct profile_decoder *decoder = profile_decoder_new();
    GError *problem = NULL;
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, &problem));) {
        if (reading->slices)
            slice_set_feed(reading->slices, record);
        if (decoder && record->kind == FXT_BLOB && profile_decoder_feed(decoder, record)) {
            reading->stored = profile_decoder_finish(g_steal_pointer(&decoder), &reading->damage);
            if (is_whole(reading->stored) && !reading->wants_all)
                break;
        }
    }
    if (decoder)
        reading->stored = profile_decoder_finish(decoder, &reading->damage);
    if (reading->slices)
        slice_set_finish(reading->slices);
    if (!problem)
        return true;
    g_clear_pointer(&reading->stored, profile_free);
    g_propagate_error(error, problem);
    return false;
}

/* Frees `slices` if it fails. */
static struct slice_set *read_slices(struct fxt_reader *reader, struct slice_set *slices,
                                     struct profile **stored, GError **error)
{
    struct reading reading = {.wants_all = true, .slices = slices};
    if (!read_trace(&reading, reader, error))
        g_clear_pointer(&reading.slices, slice_set_free);
    g_clear_error(&reading.damage);
    *stored = reading.stored;
    return reading.slices;
}

struct slice_set *slice_set_read(struct fxt_reader *reader, struct profile **stored, GError **error)
{
    struct slice_set *slices = slice_set_new();
    slices->values = slice_values_new();
    return read_slices(reader, slices, stored, error);
}

static struct slice_set *read_again(const struct fxt_reader *first, progress_handler *on_progress,
                                    GError **error)
{
    struct fxt_reader *reader = fxt_reader_reopen(first, error);
    if (!reader)
        return NULL;
    fxt_reader_on_progress(reader, on_progress);
    struct profile *stored;
    struct slice_set *slices = read_slices(reader, slice_set_new(), &stored, error);
    profile_free(stored);
    fxt_reader_close(reader);
    return slices;
}

struct profile *profile_read(struct fxt_reader *reader, const char *path,
                             progress_handler *on_progress, GError **error)
{
    /* Sorting events costs far more than reading them twice, and is wasted if a profile follows. */
    bool can_read_again = can_be_reread(path);
    struct reading reading = {.slices = can_read_again ? NULL : slice_set_new()};
    struct profile *profile = NULL;
    if (read_trace(&reading, reader, error)) {
        profile = is_whole(reading.stored) ? g_steal_pointer(&reading.stored) : NULL;
        if (!profile && can_read_again)
            reading.slices = read_again(reader, on_progress, error);
        if (!profile && reading.slices)
            profile = profile_from_slices(reading.slices, on_progress, error);
    }
    if (profile && reading.stored) {
        profile_add(profile, reading.stored);
        profile->run.has_only_samples = false;
    }
    profile_free(reading.stored);
    if (profile && reading.damage)
        profile_add_note(profile, 0, "%s", reading.damage->message);
    g_clear_error(&reading.damage);
    slice_set_free(reading.slices);
    return profile;
}

struct profile *profile_load(const char *path, progress_handler *on_progress, GError **error)
{
    struct fxt_reader *reader = fxt_reader_open(path, error);
    if (!reader)
        return NULL;
    fxt_reader_on_progress(reader, on_progress);
    struct profile *profile = profile_read(reader, path, on_progress, error);
    fxt_reader_close(reader);
    return profile;
}
