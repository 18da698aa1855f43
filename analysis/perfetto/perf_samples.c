#include "analysis/perfetto/perf_samples.h"

#include "analysis/perfetto/packets.h"
#include "analysis/perfetto/perfetto_data.h"
#include "analysis/perfetto/stack_joiner.h"

/* Field numbers, by message. */
enum { PACKET_SAMPLE = 66 };
enum {
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_STACK = 4,
    SAMPLE_MODE = 5,
    SAMPLE_CLOCK = 6
};

enum { MODE_USER = 2, MAX_REPEATED_PACKETS = 200000 };

/* A packet has no weight. Thinning weighs all points alike, but a timer that fell behind does not,
 * so its points are repeated if there is room. */
static bool repeats_points(const struct profile *profile)
{
    uint64_t packets = 0;

    if (g_strcmp0(profile->run.sampler, "timer") != 0 || profile_thinning_note(profile))
        return false;
    for (unsigned i = 0; i < profile->sample_points->len; i++)
        packets += MIN(PROFILE_ROW(profile->sample_points, sample_point, i)->samples, UINT32_MAX);
    return packets <= MAX_REPEATED_PACKETS;
}

static void add_packet(struct packet_writer *out, const struct profile_sample_point *point,
                       uint32_t stack, uint64_t clock_ns)
{
    protobuf_uint(out->part, SAMPLE_CPU, point->cpu);
    protobuf_uint(out->part, SAMPLE_PID, point->pid);
    protobuf_uint(out->part, SAMPLE_TID, point->tid);
    protobuf_uint(out->part, SAMPLE_STACK, packet_id_of(stack));
    protobuf_uint(out->part, SAMPLE_MODE, MODE_USER);
    protobuf_uint(out->part, SAMPLE_CLOCK, clock_ns);
    protobuf_uint(out->packet, PACKET_TIMESTAMP, point->time_ns);
    protobuf_uint(out->packet, PACKET_FLAGS, FLAG_NEEDS_STATE);
    packet_writer_add(out, PACKET_SAMPLE);
}

void perf_samples_write(const struct profile *profile, struct fxt_writer *writer)
{
    const GArray *points = profile->sample_points;

    if (points->len == 0)
        return;
    struct stack_joiner joiner = stack_joiner_new(profile, false);
    g_autofree uint32_t *stacks = g_new(uint32_t, points->len);
    for (unsigned i = 0; i < points->len; i++)
        stacks[i] = stack_joiner_add(&joiner, PROFILE_ROW(points, sample_point, i)->stack);
    struct packet_writer out =
        packet_writer_start(SEQUENCE_OF_SAMPLES, joiner.joined, stacks, points->len);
    stack_joiner_clear(&joiner);

    /* Perfetto always draws each CPU's clock as a counter, so it gets the time sampled so far. */
    g_autoptr(GHashTable) clocks = g_hash_table_new(NULL, NULL);
    const bool repeats = repeats_points(profile);
    for (unsigned i = 0; i < points->len; i++) {
        const struct profile_sample_point *point = PROFILE_ROW(points, sample_point, i);
        void *cpu = GUINT_TO_POINTER(point->cpu);
        const uint64_t clock_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(clocks, cpu)) +
                                  point->samples * profile->run.sample_period_ns;
        g_hash_table_insert(clocks, cpu, GSIZE_TO_POINTER(clock_ns));
        for (uint64_t left = repeats ? point->samples : 1; left > 0; left--)
            add_packet(&out, point, stacks[i], clock_ns);
    }
    packet_writer_finish(&out, SAMPLES_BLOB_NAME, writer);
}
