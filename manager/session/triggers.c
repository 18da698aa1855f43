#include "manager/session/triggers.h"

#include "manager/annotations/labels.h"
#include "manager/shm/ring_buffer.h"
#include "support/format_number.h"

/* UINT64_MAX for a number that no trigger has. */
static uint64_t limit_of(const struct recording *recording, uint32_t trigger)
{
    const struct rules *rules = recording->rules;

    return trigger - 1 < rules->trigger_count ? rules->limits_ns[trigger - 1] : UINT64_MAX;
}

static const char *name_of(struct provider *provider, const struct slow_span *span, uint64_t ticks)
{
    struct recording *recording = provider->recording;
    const struct label *label = labels_find(recording->labels, span->label);
    struct mapping mapping;

    if (!span->function && label)
        return label->name.text;
    if (!address_space_find(provider->space, span->function, ticks, &mapping))
        return recording->symbols->unknown->symbol.name;
    return symbol_registry_function(recording->symbols, mapping.module,
                                    span->function - mapping.bias)
        ->symbol.name;
}

/* The mark is easy to search for, and keeps the span's call and its ancestors on the timeline. */
void on_slow_span(struct decoder *decoder, const struct event *event)
{
    struct recording *recording = decoder->recording;
    struct track *track = decoder->stack.track;
    struct slow_span span;

    if (!event_payload(decoder, event, &span, sizeof span))
        return;
    const uint64_t took = time_piece_scale(&decoder->window, span.ticks);
    const uint64_t limit = limit_of(recording, span.trigger);
    if (took <= limit)
        return;
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_STRING, fxt_string("slow"),
         .string = fxt_string(name_of(decoder->provider, &span, event->ticks))},
        {FXT_ARGUMENT_UINT64, fxt_string("took_ns"), .unsigned_value = took},
        {FXT_ARGUMENT_UINT64, fxt_string("limit_ns"), .unsigned_value = limit},
    };
    struct timeline_event *mark =
        timeline_event_new(track, &(struct fxt_record){
                                      .kind = FXT_EVENT,
                                      .time = event->time,
                                      .category = fxt_string("fxtprof"),
                                      .name = fxt_string("trigger"),
                                      .arguments = arguments,
                                      .argument_count = G_N_ELEMENTS(arguments),
                                  });
    /* The latest stay, so that a snapshot has the one that it was taken for. */
    recording_keep_event(recording, QUOTA_TRIGGERS, mark, event->time);
}

static uint64_t ticks_in(struct timebase *timebase, uint64_t ns)
{
    enum { SOME_TICKS = 1 << 30 };
    const unsigned __int128 ticks =
        (unsigned __int128)ns * SOME_TICKS / MAX(timebase_scale(timebase, SOME_TICKS), 1);

    return (uint64_t)MIN(ticks, INT64_MAX / 2);
}

/* Spares the program requests that are sure to be declined. The timeline events still tell of each
 * span. */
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
    struct timebase *timebase = session->recording->timebase;
    const uint64_t now = timebase_ticks_now(timebase), took = timebase_scale(timebase, span->ticks);
    const uint64_t limit = limit_of(session->recording, span->trigger);
    struct slow_span_answer answer = {MAX(ticks_in(timebase, limit - limit / SLACK_DIVISOR), 1)};

    if (took > limit) {
        g_autofree char *reason = g_strdup_printf(
            "%.200s, which took %s", name_of(provider, span, now), duration_text(took).text);
        controller_snapshot(session, reason);
    } else {
        rings_thaw(arena_control(session->arena));
    }
    if (session->controller.snapshots_declined >= MAX_DECLINED_ONE_BY_ONE) {
        answer.quiet_until = now + ticks_in(timebase, quiet_ns(session));
        diagnostics_add(session->recording->diagnostics,
                        "TRIGGER is met so often that not every snapshot declined is counted", 0);
    }
    request_answer(request, &answer, sizeof answer);
}
