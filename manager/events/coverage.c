#include "manager/events/coverage.h"

#include <inttypes.h>

#include "manager/state/recording.h"
#include "support/format_number.h"

/* Beyond these, a thread's coverage is only on the timeline. */
enum { MAX_THREADS_IN_NOTES = 8 };

static void mark_start(struct recording *recording, struct track *track, uint64_t from,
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
    struct coverage *coverage = &recording->coverage;

    mark_start(recording, track, from, wrapped);
    coverage->earliest = coverage->earliest ? MIN(coverage->earliest, from) : from;
    if (!wrapped)
        return;
    coverage->complete_from = MAX(coverage->complete_from, from);
    if (coverage->wrapped_threads++ < MAX_THREADS_IN_NOTES) {
        g_autofree char *note =
            g_strdup_printf("thread %" PRIu64 " (%s) is covered for its last %s", track->tid,
                            track->name, duration_text(track->time - from).text);
        diagnostics_add(recording->diagnostics, note, 0);
    }
}

void coverage_conclude(struct recording *recording, uint64_t end)
{
    const struct coverage *coverage = &recording->coverage;

    if (coverage->wrapped_threads == 0)
        return;
    g_autofree char *note = g_strdup_printf(
        "the rings of %u of the threads had wrapped; all threads are covered for the last %s",
        coverage->wrapped_threads, duration_text(end - MIN(end, coverage->complete_from)).text);
    diagnostics_add(recording->diagnostics, note, 0);
    recording->run.start_ns = MAX(recording->run.start_ns, coverage->earliest);
}
