#include "manager/events/thread_events.h"

#include "manager/annotations/durations.h"
#include "manager/events/fibers.h"
#include "manager/waits/blocking_events.h"
#include "protocol/categories.h"

/* Shorter waits for the manager are counted, but would only clutter the timeline. */
enum { VISIBLE_STALL_NS = 1000000 };

static void attach_thread(struct decoder *decoder, const struct context_payload *context)
{
    struct track *track = track_new(decoder->provider->process, context->tid);

    track->thread_serial = context->thread_serial;
    call_stack_attach(&decoder->stack, track);
}

/* Calls that a thread slept through the start in are open from the start, not from its waking. */
static uint64_t time_of_context(const struct decoder *decoder, const struct event *event)
{
    const struct context_payload *context = event->payload;
    const uint64_t start = intervals_find(decoder->recording->intervals, context->interval)->start;

    if (!context->resumes || event->value == 0 || start < decoder->provider->granted_ns)
        return event->time;
    return MIN(start, event->time);
}

void on_context(struct decoder *decoder, const struct event *event)
{
    const struct context_payload *context = event->payload;
    const size_t fixed_size = offsetof(struct context_payload, functions);
    struct thread_state *writer = decoder->writer;

    if (event->size < fixed_size || event->size > sizeof *context) {
        decoder->damaged_slots++;
        return;
    }
    decoder->interval.is_skipped = context->interval < decoder->interval.least;
    if (decoder->interval.is_skipped)
        return;
    const uint64_t time = time_of_context(decoder, event);
    if (!writer->is_known || writer->tid != context->tid ||
        writer->thread_serial != context->thread_serial) {
        fibers_settle(decoder, false, 0);
        decoder_end_track(decoder, 0);
        writer->is_known = true;
        writer->tid = context->tid;
        writer->thread_serial = context->thread_serial;
        attach_thread(decoder, context);
        decoder->interval.track_began = time;
    } else if (decoder->stack.track && context->interval != decoder->interval.number) {
        decoder_end_open_calls(decoder, time);
    }
    decoder->interval.number = context->interval;
    decoder->stack.min_duration_ns =
        intervals_min_duration(decoder->recording->intervals, context->interval);
    fibers_settle(decoder, context->on_fiber != 0, time);
    if (!decoder->stack.track)
        attach_thread(decoder, context);
    struct track *track = decoder->stack.track;
    if (!context->on_fiber)
        track_set_name(track, context->name);
    const uint64_t interval_start =
        intervals_find(decoder->recording->intervals, context->interval)->start;
    track->gap.start = track->time > 0 ? next_time(track->time, time) : MIN(interval_start, time);
    track->time = next_time(track->time, time);
    track->gap.unbroken_depth =
        call_stack_become(&decoder->stack, context->functions,
                          (event->size - fixed_size) / sizeof(uint64_t), event->value);
}

void on_stall(struct decoder *decoder, const struct event *event)
{
    const uint64_t began = event_began(decoder, event, event->ticks - event->value);
    const uint64_t length = event->time - began;

    call_stack_add_stall(&decoder->stack, length);
    scheduling_add_stall(decoder->recording->scheduling,
                         (struct fxt_thread){decoder->provider->process->pid, decoder->writer->tid},
                         began, event->time);
    if (length >= VISIBLE_STALL_NS)
        recording_keep_event(decoder->recording, QUOTA_STALLS,
                             timeline_event_new_slice(decoder->stack.track, "fxtprof",
                                                      "waiting for fxtprof", began, event->time,
                                                      NULL, 0),
                             length);
}

void on_probe_cost(struct decoder *decoder, const struct event *event)
{
    struct probe_cost *sum = &decoder->recording->probe_cost;
    struct probe_cost_payload cost;

    if (!event_payload(decoder, event, &cost, sizeof cost) || cost.inside_ticks > cost.total_ticks)
        return;
    sum->calls += event->value;
    sum->inside_ns += time_piece_scale(&decoder->window, cost.inside_ticks);
    sum->outside_ns += time_piece_scale(&decoder->window, cost.total_ticks - cost.inside_ticks);
}

static void add_arrow_end(struct decoder *decoder, const struct event *event, enum flow_end end,
                          const char *name, uint64_t began)
{
    thread_flows_add(decoder->recording->thread_flows,
                     (struct thread_flow_id){decoder->provider->process->provider_id, event->value},
                     end,
                     timeline_event_new_slice(decoder->stack.track, CATEGORY_NAMES[CATEGORY_THREAD],
                                              name, began, event->time, NULL, 0));
}

void on_thread_create(struct decoder *decoder, const struct event *event)
{
    uint64_t ticks;

    if (event_payload(decoder, event, &ticks, sizeof ticks))
        add_arrow_end(decoder, event, FLOW_END_CAUSE, "pthread_create",
                      event_began(decoder, event, ticks));
}

void on_thread_start(struct decoder *decoder, const struct event *event)
{
    add_arrow_end(decoder, event, FLOW_END_EFFECT, "thread start", event->time);
}

void on_thread_end(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;
    char name[THREAD_NAME_BYTES];

    if (!event_payload(decoder, event, name, sizeof name))
        return;
    if (decoder->writer->on_fiber) {
        provider_name_thread(decoder->provider, decoder->writer->tid, name);
    } else {
        track_set_name(track, name);
        track->has_last_name = true;
    }
    forget_blocking_calls(decoder);
    durations_and_calls_end(decoder, 0);
    release_joiner(decoder, event);
}
