#include <criterion/criterion.h>

#include "manager/timeline/quotas.h"
#include "manager/timeline/timeline.h"

enum { TRACKS = 5, CALLS = 200000, BUDGET = 5000, LARGEST_BATCH = 700 };

static struct call offered[CALLS];

static uint64_t kept_on(struct track *track, uint64_t threshold)
{
    uint64_t kept = 0, last_start = 0;

    for (struct call_chunk *chunk = track->kept_calls->first; chunk; chunk = chunk->next) {
        struct call calls[LARGEST_CHUNK];
        const size_t count = call_chunk_read(chunk, threshold, calls);
        for (size_t i = 0; i < count; i++, kept++) {
            cr_assert_gt(calls[i].start, last_start);
            last_start = calls[i].start;
            cr_assert(memcmp(&calls[i], &offered[last_start - 1], sizeof *calls) == 0);
        }
    }
    return kept;
}

static uint64_t of_any_size(GRand *random, int most_bits)
{
    const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

    return bits >> g_rand_int_range(random, 64 - most_bits, 64);
}

static void check_timeline(int duration_bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct timeline *timeline = timeline_new(BUDGET);
    struct process_info *process = process_info_new(1);
    struct track *tracks[TRACKS];

    for (int i = 0; i < TRACKS; i++)
        tracks[i] = track_new(process, (uint64_t)i);
    for (uint64_t i = 0; i < CALLS; i++)
        offered[i] = (struct call){i + 1, i + 1 + of_any_size(random, duration_bits),
                                   (uint32_t)of_any_size(random, 26),
                                   (uint16_t)g_rand_int_range(random, 1, MAX_TIMELINE_DEPTH + 1),
                                   g_rand_boolean(random) ? CALL_UNFINISHED : 0};
    for (int done = 0, count; done < CALLS; done += count) {
        count = g_rand_int_range(random, 1, LARGEST_BATCH);
        count = MIN(count, CALLS - done);
        timeline_add(timeline, tracks[g_rand_int_range(random, 0, TRACKS)], offered + done,
                     (size_t)count);
        cr_assert_leq(timeline->stored, BUDGET * 3 / 2 + 1);
    }

    uint64_t expected = 0, kept = 0;
    for (int i = 0; i < CALLS; i++)
        expected += call_duration(&offered[i]) >= timeline_threshold(timeline);
    for (int i = 0; i < TRACKS; i++) {
        kept += kept_on(tracks[i], timeline_threshold(timeline));
        track_unref(tracks[i]);
    }
    cr_expect_eq(kept, expected);
    cr_expect_eq(timeline_calls(timeline), expected);
    cr_expect(kept <= BUDGET && kept > BUDGET * 9 / 10, "%d kept", (int)kept);
    timeline_free(timeline);
    process_info_unref(process);
}

Test(timeline, keeps_exactly_the_calls_above_one_threshold_in_bounded_memory)
{
    check_timeline(32);
}

Test(timeline, does_the_same_with_calls_of_hours)
{
    check_timeline(44);
}

/* Each chain is a call, its child and its grandchild, whose durations are all in one bucket. */
Test(timeline, ties_fill_the_budget_and_keep_their_parents)
{
    enum { CHAIN = 3, LENGTH = 1030, ROOM = 4000 };
    struct timeline *timeline = timeline_new(BUDGET);
    struct process_info *process = process_info_new(1);
    struct track *track = track_new(process, 1);
    uint64_t kept = 0, orphans = 0;
    unsigned awaited_depth = 0;

    for (uint64_t i = 0; i < CALLS / 10; i++) {
        const uint16_t depth = (uint16_t)(CHAIN - i % CHAIN);
        const uint64_t start = i / CHAIN * 10000, length = i / CHAIN % 9 ? LENGTH : 5000;
        const struct call call = {start + depth, start + length - depth + 2 * CHAIN, 0, depth};
        if (call_duration(&call) >= timeline_threshold(timeline) || i % 7 == 0)
            timeline_add(timeline, track, &call, 1);
    }
    timeline_shrink(timeline, ROOM);
    timeline_fill(timeline, ROOM);
    uint64_t chain = 0;
    for (struct call_chunk *chunk = track->kept_calls->first; chunk; chunk = chunk->next) {
        struct call calls[LARGEST_CHUNK];
        const size_t count = call_chunk_read(chunk, timeline_shortest(timeline), calls);
        for (size_t i = 0; i < count; i++, kept++) {
            orphans += awaited_depth > 0 &&
                       (calls[i].depth != awaited_depth || calls[i].start / 10000 != chain);
            awaited_depth = calls[i].depth - 1U;
            chain = calls[i].start / 10000;
        }
    }
    cr_expect_eq(orphans, 0);
    cr_expect_eq(timeline_calls(timeline), kept);
    cr_expect(kept <= ROOM && kept > ROOM * 99 / 100, "%d kept", (int)kept);
    timeline_free(timeline);
    track_unref(track);
    process_info_unref(process);
}

static void find_earliest(void *earliest, struct timeline_event *event)
{
    *(uint64_t *)earliest = MIN(*(uint64_t *)earliest, event->record.time);
}

Test(quotas, the_lightest_marks_give_way)
{
    enum { EVENTS = 1009, STRIDE = 389 };
    struct quotas *quotas = quotas_new(BUDGET);
    struct process_info *process = process_info_new(1);
    struct track *track = track_new(process, 1);
    const uint64_t room = quotas->of[QUOTA_THREADS].room;
    uint64_t lightest = UINT64_MAX;

    for (uint64_t i = 0; i < EVENTS; i++) {
        uint64_t weight = i * STRIDE % EVENTS;
        if (quotas_admit(quotas, QUOTA_THREADS, weight))
            quotas_add(quotas, QUOTA_THREADS,
                       timeline_event_new_slice(track, "c", "n", weight, weight, NULL, 0), weight);
    }
    quotas_visit(quotas, find_earliest, &lightest);
    cr_expect_eq(quotas_used(quotas), room);
    cr_expect_eq(lightest, EVENTS - room);
    cr_expect_eq(quotas->of[QUOTA_THREADS].left_out, EVENTS - room);
    quotas_free(quotas);
    track_unref(track);
    process_info_unref(process);
}
