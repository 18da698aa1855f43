#include "manager/events/call_events.h"

#include "manager/calls/shard_export.h"
#include "manager/events/start_functions.h"
#include "manager/state/decode_context.h"
#include "manager/values/open_values.h"

struct call_totals {
    _Atomic uint64_t dropped;
    /* The sums of the processes' measurements of their hooks. */
    _Atomic uint64_t probe_calls, probe_inside_ns, probe_outside_ns;
};

static struct call_totals *totals_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_CALLS);
}

static void *totals_new(struct recording *recording)
{
    (void)recording;
    return g_new0(struct call_totals, 1);
}

/* The cost of the hooks stays, since a process measures it only now and then. */
static void totals_reset(void *state)
{
    ((struct call_totals *)state)->dropped = 0;
}

void calls_add_dropped(struct recording *recording, uint64_t count)
{
    totals_of(recording)->dropped += count;
}

uint64_t calls_probe_ns(const struct recording *recording)
{
    const struct call_totals *totals = totals_of(recording);

    return (totals->probe_inside_ns + totals->probe_outside_ns) / MAX(totals->probe_calls, 1);
}

/* Most entries and exits never come here: call_stack_run takes them. */
static void on_call(struct decoder *decoder, const struct event *event)
{
    call_stack_enter(&decoder->stack, event->value);
    if (decoder->stack.track->has_early_arguments)
        open_values_take_early_arguments(decoder->stack.track);
    if (decoder->stack.track->calls_to_search > 0)
        start_function_search(decoder->stack.track);
}

static void on_return(struct decoder *decoder, const struct event *event)
{
    decoder->stack.track->has_early_arguments = false;
    call_stack_exit(&decoder->stack, event->value);
}

/* The depth may be off by one for each signal handler that has interrupted a hook. */
static void on_jump(struct decoder *decoder, const struct event *event)
{
    static const int OFFSETS[] = {0, 1, -1, 2, -2};
    const struct track *track = decoder->stack.track;
    uint64_t depth = event->value;

    for (size_t i = 0; event->size == sizeof(uint64_t) && i < G_N_ELEMENTS(OFFSETS); i++) {
        const uint64_t candidate = event->value + (uint64_t)OFFSETS[i];
        if (candidate <= track_depth(track) &&
            track->frames[candidate].address == *(const uint64_t *)event->payload) {
            depth = candidate;
            break;
        }
    }
    call_stack_unwind_to(&decoder->stack, depth, 0);
}

static void on_probe_cost(struct decoder *decoder, const struct event *event)
{
    struct call_totals *totals = totals_of(decoder->recording);
    struct probe_cost_payload cost;

    if (!event_payload(decoder, event, &cost, sizeof cost) || cost.inside_ticks > cost.total_ticks)
        return;
    totals->probe_calls += event->value;
    totals->probe_inside_ns += time_piece_scale(&decoder->window, cost.inside_ticks);
    totals->probe_outside_ns +=
        time_piece_scale(&decoder->window, cost.total_ticks - cost.inside_ticks);
}

void calls_export(struct recording *recording, struct shard_pool *shards, struct profile *profile)
{
    const struct call_totals *totals = totals_of(recording);
    struct profile_run *run = &profile->run;

    shard_pool_export(shards, profile);
    muting_export(recording_filters(recording)->muting, profile);
    run->probe_inside_ps = totals->probe_inside_ns * 1000 / MAX(totals->probe_calls, 1);
    run->probe_outside_ps = totals->probe_outside_ns * 1000 / MAX(totals->probe_calls, 1);
    for (guint i = 0; i < profile->functions->len; i++)
        run->calls_seen += PROFILE_ROW(profile->functions, function, i)->calls;
}

static void export_calls(struct recording *recording, struct profile *profile)
{
    profile->run.calls_seen = totals_of(recording)->dropped;
    calls_export(recording, recording_shards(recording), profile);
}

const struct event_family CALL_FAMILY = {
    .handlers =
        {
            [EVENT_ENTER] = on_call,
            [EVENT_EXIT] = on_return,
            [EVENT_JUMP] = on_jump,
            [EVENT_PROBE_COST] = on_probe_cost,
        },
    .create = totals_new,
    .destroy = g_free,
    .reset = totals_reset,
    .export = export_calls,
};
