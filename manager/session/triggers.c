#include "manager/session/triggers.h"

#include "manager/annotations/slow_spans.h"
#include "manager/shm/ring_buffer.h"
#include "support/format_number.h"

static uint64_t ticks_in(struct timebase *timebase, uint64_t ns)
{
    enum { SOME_TICKS = 1 << 30 };
    const unsigned __int128 ticks =
        (unsigned __int128)ns * SOME_TICKS / MAX(timebase_scale(timebase, SOME_TICKS), 1);

    return (uint64_t)MIN(ticks, INT64_MAX / 2);
}

/* For how long any request for a snapshot is sure to be declined. The program sends none in that
 * time, but still records each slow span. */
static uint64_t quiet_ns(const struct session *session)
{
    const struct controller *controller = &session->controller;
    const uint64_t since = clock_ns(CLOCK_MONOTONIC) - controller->last_snapshot_ns;
    const uint64_t interval = session->settings.snapshot_interval_ns;

    if (controller->numbered_snapshots >= session->settings.max_snapshots)
        return UINT64_MAX;
    return since < interval ? interval - since : 0;
}

void serve_slow_span(struct session *session, struct provider *provider, struct request *request)
{
    /* The rate of the ticks is still being refined, so the provider is to err on the low side. */
    enum { SLACK_DIVISOR = 64, MAX_DECLINED_ONE_BY_ONE = 100 };
    const struct slow_span *span = (const void *)request->body;
    struct timebase *timebase = recording_timebase(session->recording);
    const uint64_t now = timebase_ticks_now(timebase), took = timebase_scale(timebase, span->ticks);
    const uint64_t limit =
        rules_trigger_limit(recording_filters(session->recording)->rules, span->trigger);
    struct slow_span_answer answer = {MAX(ticks_in(timebase, limit - limit / SLACK_DIVISOR), 1)};

    session->controller.timed_triggers |= UINT64_C(1) << (span->trigger & MAX_TRIGGERS);
    if (took > limit) {
        g_autofree char *reason =
            g_strdup_printf("%.200s" PROFILE_WHICH_TOOK "%s",
                            slow_span_name(provider->process, span, now), duration_text(took).text);
        controller_snapshot(session, reason);
    } else {
        rings_thaw(arena_control(session->arena));
    }
    if (session->controller.snapshots_declined >= MAX_DECLINED_ONE_BY_ONE) {
        answer.quiet_until = now + ticks_in(timebase, quiet_ns(session));
        recording_note(session->recording,
                       "TRIGGER is met so often that not every snapshot declined is counted", 0);
    }
    request_answer(request, &answer, sizeof answer);
}
