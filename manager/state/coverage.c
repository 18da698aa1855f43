#include "manager/state/coverage.h"

#include <inttypes.h>

#include "support/format_number.h"

/* Beyond these, a thread's coverage is only on the timeline. */
enum { MAX_THREADS_IN_NOTES = 8 };

struct coverage {
    uint64_t earliest;      /* of any thread; 0 if there is none */
    uint64_t complete_from; /* the latest moment at which a wrapped ring begins */
    unsigned wrapped_threads;
};

static struct coverage *coverage_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_COVERAGE);
}

static void *coverage_new(struct recording *recording)
{
    (void)recording;
    return g_new0(struct coverage, 1);
}

static void add_start_event(struct recording *recording, struct track *track, uint64_t from,
                            bool wrapped)
{
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_UINT64, fxt_string("covered_ns"), .unsigned_value = track->time - from},
        {FXT_ARGUMENT_BOOL, fxt_string("wrapped"), .unsigned_value = wrapped},
    };
    const struct fxt_record record = {
        .kind = FXT_EVENT,
        .time = from,
        .category = fxt_string("fxtprof"),
        .name = fxt_string("coverage begins"),
        .arguments = arguments,
        .argument_count = G_N_ELEMENTS(arguments),
    };

    recording_keep_event(recording, QUOTA_THREADS, timeline_event_new(track, &record), INT64_MAX);
}

void coverage_add(struct recording *recording, struct track *track, uint64_t from, bool wrapped)
{
    struct coverage *coverage = coverage_of(recording);

    add_start_event(recording, track, from, wrapped);
    coverage->earliest = coverage->earliest ? MIN(coverage->earliest, from) : from;
    if (!wrapped)
        return;
    coverage->complete_from = MAX(coverage->complete_from, from);
    if (coverage->wrapped_threads++ < MAX_THREADS_IN_NOTES) {
        g_autofree char *note =
            g_strdup_printf("thread %" PRIu64 " (%s) is covered for its last %s", track->tid,
                            track_name(track), duration_text(track->time - from).text);
        recording_note(recording, note, 0);
    }
}

uint64_t coverage_start(const struct recording *recording)
{
    const struct coverage *coverage = coverage_of(recording);

    return coverage->wrapped_threads > 0 ? coverage->earliest : 0;
}

bool coverage_is_uneven(const struct recording *recording)
{
    const struct coverage *coverage = coverage_of(recording);

    return coverage->complete_from > coverage->earliest;
}

/* Narrows the run to the window, and says how long that is. */
static void coverage_flush(struct recording *recording)
{
    const uint64_t end = recording_end_time(recording);
    const struct coverage *coverage = coverage_of(recording);

    if (coverage->wrapped_threads == 0)
        return;
    g_autofree char *note = g_strdup_printf(
        PROFILE_RINGS_WRAPPED
        "%u of the threads had wrapped; all threads are covered for the last %s",
        coverage->wrapped_threads, duration_text(end - MIN(end, coverage->complete_from)).text);
    recording_note(recording, note, 0);
    recording_start_no_earlier(recording, coverage->earliest);
}

const struct event_family COVERAGE_FAMILY = {
    .create = coverage_new,
    .destroy = g_free,
    .flush = coverage_flush,
};
