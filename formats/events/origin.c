#include "formats/events/origin.h"

#include "base/units.h"

#define GROUP "origin"

/* If two clocks of the same name differ by more than this in their offset from the wall clock, they
 * are from different boots. */
enum { SAME_BOOT_NS = NS_PER_SECOND };

static uint64_t distance(int64_t a, int64_t b)
{
    return (uint64_t)MAX(a, b) - (uint64_t)MIN(a, b);
}

bool origins_share_machine(const struct origin *a, const struct origin *b)
{
    bool comparable = a->has_wall_clock && b->has_wall_clock && g_str_equal(a->clock, b->clock);

    return *a->host && g_str_equal(a->host, b->host) &&
           !(comparable && distance(a->wall_offset, b->wall_offset) > SAME_BOOT_NS);
}

bool origins_share_clock(const struct origin *a, const struct origin *b)
{
    return *a->clock && g_str_equal(a->clock, b->clock) && origins_share_machine(a, b);
}

struct fxt_record origin_record(const struct origin *origin, char **text)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();
    struct fxt_record record = {.kind = FXT_BLOB, .name = fxt_string(ORIGIN_BLOB_NAME)};

    g_key_file_set_string(keys, GROUP, "clock", origin->clock);
    g_key_file_set_string(keys, GROUP, "host", origin->host);
    g_key_file_set_boolean(keys, GROUP, "threads_only", origin->threads_only);
    if (origin->has_wall_clock)
        g_key_file_set_int64(keys, GROUP, "wall_lead", origin->wall_offset);
    *text = g_key_file_to_data(keys, &record.blob.payload.size, NULL);
    record.blob.type = FXT_BLOB_DATA;
    record.blob.payload.data = *text;
    return record;
}

static void set_name(char *name, const char *text)
{
    g_strlcpy(name, text ? text : "", ORIGIN_NAME_BYTES);
}

static bool read_blob(struct origin *origin, struct fxt_bytes payload)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();

    if (payload.size == 0 ||
        !g_key_file_load_from_data(keys, payload.data, payload.size, G_KEY_FILE_NONE, NULL))
        return false;

    g_autofree char *clock = g_key_file_get_string(keys, GROUP, "clock", NULL);
    g_autofree char *host = g_key_file_get_string(keys, GROUP, "host", NULL);
    set_name(origin->clock, clock);
    set_name(origin->host, host);
    origin->threads_only = g_key_file_get_boolean(keys, GROUP, "threads_only", NULL);
    origin->has_wall_clock = g_key_file_has_key(keys, GROUP, "wall_lead", NULL);
    origin->wall_offset = g_key_file_get_int64(keys, GROUP, "wall_lead", NULL);
    return true;
}

/* NTP adjusts the rate of the monotonic clock along with that of the wall clock. So the offsets at
 * the start and the end of a run differ only by noise, or because the wall clock was set. Using
 * their mean as a constant shift leaves every duration unchanged. */
static void read_run(struct origin *origin, const struct profile_run *run)
{
    int64_t offsets[G_N_ELEMENTS(run->wall_clock)];
    size_t count = 0;

    set_name(origin->clock, ORIGIN_MONOTONIC);
    set_name(origin->host, run->host);
    set_name(origin->rank, run->rank);
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        if (run->wall_clock[i].realtime_ns != 0)
            offsets[count++] =
                (int64_t)(run->wall_clock[i].realtime_ns - run->wall_clock[i].monotonic_ns);
    origin->has_wall_clock = count > 0;
    if (count > 0) {
        origin->wall_step = distance(offsets[0], offsets[count - 1]);
        origin->wall_offset =
            MIN(offsets[0], offsets[count - 1]) + (int64_t)(origin->wall_step / 2);
    }
}

void origin_reader_feed(struct origin_reader *reader, const struct fxt_record *record)
{
    if (origin_is_blob(record)) {
        reader->from_blob = read_blob(&reader->origin, record->blob.payload);
    } else if (profile_is_blob(record)) {
        if (!reader->decoder)
            reader->decoder = profile_decoder_new();
        profile_decoder_feed(reader->decoder, record);
    }
}

struct profile *origin_reader_finish(struct origin_reader *reader, GError **error)
{
    if (!reader->decoder)
        return NULL;

    struct profile *profile = profile_decoder_finish(g_steal_pointer(&reader->decoder), error);
    if (profile && !reader->from_blob)
        read_run(&reader->origin, &profile->run);
    return profile;
}
