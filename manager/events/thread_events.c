#include "manager/events/thread_events.h"

#include "manager/annotations/durations.h"
#include "manager/events/fibers.h"
#include "manager/events/start_functions.h"
#include "manager/events/thread_flows.h"
#include "manager/events/track_end.h"
#include "manager/sched/scheduling.h"
#include "manager/state/valued_calls.h"
#include "manager/values/open_values.h"
#include "manager/waits/blocking_events.h"
#include "manager/waits/poll_log.h"
#include "manager/waits/time_split.h"
#include "protocol/categories.h"

/* Shorter waits for the manager are counted, but would only clutter the timeline. */
enum { VISIBLE_STALL_NS = 1000000 };

static void attach_thread(struct decoder *decoder, const struct context_payload *context)
{
    call_stack_attach(
        &decoder->stack,
        process_threads_new_track(decoder->process->threads, context->tid, context->thread_serial));
    decoder->thread->trace_tid = (uint32_t)decoder->stack.track->tid;
}

/* If a thread slept through the start of an interval, its calls are open from that start, not from
 * its waking. If that start is not known to apply, its time counts from when polling found it. */
static uint64_t time_of_context(const struct decoder *decoder, const struct event *event)
{
    const struct context_payload *context = event->payload;
    const uint64_t start =
        intervals_find(recording_intervals(decoder->recording), context->interval)->start;

    if (!context->resumes)
        return event->time;
    if (event->value > 0 && start >= decoder->process->granted_ns)
        return MIN(start, event->time);
    const uint64_t polled = poll_log_first_poll(decoder->process, context->tid, context->interval);
    return polled ? MIN(polled, event->time) : event->time;
}

static void on_context(struct decoder *decoder, const struct event *event)
{
    const struct context_payload *context = event->payload;
    const size_t fixed_size = offsetof(struct context_payload, functions);
    struct thread_state *thread = decoder->thread;

    if (event->size < fixed_size || event->size > sizeof *context) {
        decoder->damaged_slots++;
        return;
    }
    decoder->interval.is_skipped = context->interval < decoder->interval.least;
    if (decoder->interval.is_skipped)
        return;
    const uint64_t time = time_of_context(decoder, event);
    if (!thread->is_known || thread->tid != context->tid ||
        thread->thread_serial != context->thread_serial) {
        fibers_reconcile(decoder, false, 0);
        end_attached_track(decoder, 0);
        if (thread->is_known)
            process_threads_forget(decoder->process->threads, thread->tid, thread->thread_serial);
        thread->is_known = true;
        thread->tid = context->tid;
        thread->thread_serial = context->thread_serial;
        attach_thread(decoder, context);
        decoder->interval.track_began = time;
    } else if (decoder->stack.track && context->interval != decoder->interval.number) {
        end_open_slices(decoder, time);
    } else {
        time_split_advance(decoder, time);
    }
    decoder->interval.number = context->interval;
    decoder->stack.min_duration_ns =
        intervals_min_duration(recording_intervals(decoder->recording), context->interval);
    fibers_reconcile(decoder, context->on_fiber != 0, time);
    if (!decoder->stack.track)
        attach_thread(decoder, context);
    struct track *track = decoder->stack.track;
    if (!context->on_fiber)
        track_set_name(track, context->name);
    if (track->os_tid && !track->began)
        track->began = time;
    const uint64_t interval_start =
        intervals_find(recording_intervals(decoder->recording), context->interval)->start;
    track->gap.start = track->time > 0 ? next_time(track->time, time) : MIN(interval_start, time);
    track->time = next_time(track->time, time);
    if (!track->has_last_name)
        time_split_start(decoder, track->time);
    if (context->follows_drop || context->resumes) {
        valued_call_flush(decoder->recording, track);
        open_values_forget(track);
    }
    track->gap.unbroken_depth =
        call_stack_become(&decoder->stack, context->functions,
                          (event->size - fixed_size) / sizeof(uint64_t), event->value);
    start_function_guess(track);
}

static void on_stall(struct decoder *decoder, const struct event *event)
{
    const uint64_t began = event_began(decoder, event, event->ticks - event->value);
    const uint64_t length = event->time - began;

    call_stack_add_stall(&decoder->stack, length);
    add_stall_to_blocking_calls(decoder->stack.track, length);
    scheduling_add_stall(scheduling_of(decoder->recording),
                         (struct fxt_thread){decoder->process->info->os_pid, decoder->thread->tid},
                         began, event->time);
    if (length >= VISIBLE_STALL_NS)
        recording_keep_event(decoder->recording, QUOTA_STALLS,
                             timeline_event_new_slice(decoder->stack.track, "fxtprof",
                                                      "waiting for fxtprof", began, event->time,
                                                      NULL, 0),
                             length);
}

static void add_flow_end(struct decoder *decoder, const struct event *event, enum flow_end end,
                         const char *name, uint64_t began)
{
    thread_flows_add(decoder->recording,
                     (struct thread_flow_id){decoder->process->info->provider_id, event->value},
                     end,
                     timeline_event_new_slice(decoder->stack.track, CATEGORY_NAMES[CATEGORY_THREAD],
                                              name, began, event->time, NULL, 0));
}

static void on_thread_create(struct decoder *decoder, const struct event *event)
{
    uint64_t ticks;

    if (event_payload(decoder, event, &ticks, sizeof ticks))
        add_flow_end(decoder, event, FLOW_END_CAUSE, "pthread_create",
                     event_began(decoder, event, ticks));
}

static void on_thread_start(struct decoder *decoder, const struct event *event)
{
    start_function_read(decoder, event);
    add_flow_end(decoder, event, FLOW_END_EFFECT, "thread start", event->time);
}

static void on_thread_end(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;
    char name[THREAD_NAME_BYTES];

    if (!event_payload(decoder, event, name, sizeof name))
        return;
    if (decoder->thread->on_fiber) {
        process_threads_rename(decoder->process->threads, decoder->thread->tid,
                               decoder->thread->thread_serial, name);
    } else {
        track_set_name(track, name);
        track->has_last_name = true;
    }
    time_split_stop(decoder, event->time);
    end_blocking_calls_with_thread(decoder);
    durations_and_calls_end(decoder, 0);
    release_joiner(decoder, event);
}

static void export_threads(struct recording *recording, struct profile *profile)
{
    thread_table_export(recording_threads(recording), profile);
}

const struct event_family THREAD_FAMILY = {
    .handlers =
        {
            [EVENT_CONTEXT] = on_context,
            [EVENT_STALL] = on_stall,
            [EVENT_THREAD_CREATE] = on_thread_create,
            [EVENT_THREAD_START] = on_thread_start,
            [EVENT_THREAD_END] = on_thread_end,
        },
    .export = export_threads,
};
