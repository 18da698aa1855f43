#include "manager/waits/blocking_events.h"

#include "analysis/slices/wait_mark.h"
#include "manager/waits/futex_use.h"
#include "manager/waits/io_calls.h"
#include "manager/waits/io_profile.h"
#include "manager/waits/poll_log.h"
#include "manager/waits/wait_profile.h"
#include "manager/waits/wakeups.h"
#include "protocol/categories.h"

#define WAIT_ROW(name, kind) {#name, kind},
#define RELEASE_ROW(constant, name, kind) {name, kind},

static const struct {
    const char *name;
    enum wait_kind kind;
} WAITS[] = {WAIT_CALLS(WAIT_ROW)};

static const struct {
    const char *name;
    enum release_kind kind;
} RELEASES[] = {RELEASE_CALLS(RELEASE_ROW)};

/* A call that has not returned. A track's slot holds an array of these, one for each level. */
struct blocking_call {
    uint64_t start; /* 0 if there is none at this level */
    size_t depth;
    uint64_t calls_before; /* the track's count */
    struct wait *wait;     /* NULL for I/O */
    uint64_t object, ticks;
    struct io_call_state io;
    uint64_t stall_ns;       /* spent waiting for room for its last event */
    uint64_t blocked_before; /* the track's time off the CPU, of this call's kind */
};

struct outcome {
    int64_t result;
    bool is_stuck;
    uint32_t interval; /* whose end found it stuck; 0 if the thread's did */
};

static enum awaited awaited_by(const struct blocking_call *call)
{
    return call->wait ? call->wait->awaits : io_call_awaits(&call->io);
}

static void add_outcome(struct slice_arguments *arguments, struct outcome outcome)
{
    if (outcome.is_stuck)
        add_flag_argument(arguments, "unfinished");
    else if (outcome.result == RESULT_ABANDONED)
        add_flag_argument(arguments, "abandoned");
    else if (outcome.result < 0 && outcome.result > RESULT_ABANDONED)
        add_text_argument(arguments, "error", strerrorname_np((int)-outcome.result));
}

static struct timeline_event *slice_of(struct track *track, const struct blocking_call *call,
                                       uint64_t end, struct outcome outcome)
{
    struct slice_arguments arguments = {0};

    if (call->wait) {
        add_object_arguments(&arguments, call->object, NULL);
        add_text_argument(&arguments, WAIT_MARK_ARGUMENT, NULL);
    } else {
        io_call_add_arguments(&call->io, outcome.is_stuck ? RESULT_ABANDONED : outcome.result,
                              &arguments);
    }
    add_outcome(&arguments, outcome);
    return timeline_event_new_slice(track, CATEGORY_NAMES[call->wait ? CATEGORY_LOCK : CATEGORY_IO],
                                    call->wait ? call->wait->function : io_call_name(&call->io),
                                    call->start, end, arguments.all, arguments.count);
}

/* When the call ended. If a signal handler started inside it and never returned to it, it ended
 * then. Returns 0 if it cannot go on the timeline, because the function that made it is already
 * over. */
static uint64_t end_of(const struct track *track, const struct blocking_call *call)
{
    const size_t depth = track_depth(track);

    if (depth < call->depth || (call->depth > 0 && track->frames[call->depth].start > call->start))
        return 0;
    return depth > call->depth ? track->frames[call->depth + 1].start - 1 : track->time;
}

static struct ordered_event *add_ordered(struct decoder *decoder,
                                         void (*apply)(struct process_state *,
                                                       const struct ordered_event *),
                                         uint64_t object, void *pointer)
{
    struct ordered_event *ordered =
        decoder_add_ordered(decoder, &(struct event){.time = decoder->stack.track->time});

    ordered->apply = apply;
    ordered->words[0] = object;
    ordered->pointer = pointer;
    return ordered;
}

static uint64_t awaited_pid(const struct decoder *decoder, const struct blocking_call *call)
{
    return poll_log_awaited(decoder->process, decoder->thread->tid, call->start);
}

static void end_wait(struct decoder *decoder, const struct blocking_call *call,
                     struct outcome outcome, uint64_t ns, struct timeline_event *slice)
{
    struct recording *recording = decoder->recording;
    struct wait *wait = call->wait;

    if (slice && decoder->stack.track->calls != call->calls_before) {
        slice->holds_calls = true;
        slice->extra_cost++;
    }
    wait->result = outcome.result;
    wait->is_stuck = outcome.is_stuck;
    wait->interval = outcome.interval;
    wait->awaited_pid = outcome.is_stuck ? awaited_pid(decoder, call) : 0;
    wait->ns = ns;
    wait->event = slice;
    struct ordered_event *ordered = add_ordered(decoder, wait_ended, call->object, wait);
    /* The end must be ordered after the beginning, even if a fiber has changed buffers since. A
     * wait that is stuck for good is ordered after all events of the other threads, since any of
     * them may have taken the lock. */
    ordered->ticks = MAX(ordered->ticks, call->ticks + 1);
    if (outcome.is_stuck &&
        (!outcome.interval || outcome.interval == recording_intervals(recording)->latest))
        ordered->ticks = MAX(ordered->ticks, timebase_ticks_now(recording_timebase(recording)));
}

static void count_io(struct decoder *decoder, const struct blocking_call *call,
                     struct outcome outcome, uint64_t ns)
{
    const struct track *track = decoder->stack.track;
    const struct io_call_state *io = &call->io;
    const enum awaited awaits = io_call_awaits(io);

    io_call_count(decoder->recording, io, outcome.result, ns,
                  track->off_cpu_ns[off_cpu_kind_of(awaits)] - call->blocked_before);
    if (!outcome.is_stuck)
        return;
    const uint64_t pid = awaited_pid(decoder, call);
    wait_profile_add_stuck(
        wait_profile_of(decoder->recording),
        &(struct wait_site){io->target, io_call_name(io), io->stack}, track->process,
        outcome.interval,
        &(struct profile_stuck){
            .tid = process_threads_trace_id(decoder->process->threads, decoder->thread->tid),
            .wait_ns = ns,
            .awaits = awaits,
            .awaited_pid = pid ? pid : io_call_child(io)});
}

static void end_call(struct decoder *decoder, struct blocking_call *call, struct outcome outcome)
{
    struct track *track = decoder->stack.track;
    const uint64_t end = end_of(track, call), length = (end ? end : track->time) - call->start;
    const uint64_t ns = length - MIN(length, call->stall_ns);
    const uint64_t weight = outcome.is_stuck ? INT64_MAX : ns;
    const bool is_shown = end && outcome.result != RESULT_NO_WAIT &&
                          quotas_admit(decoder->quotas, quota_of_wait(awaited_by(call)), weight);
    struct timeline_event *slice = is_shown ? slice_of(track, call, end, outcome) : NULL;

    if (call->wait)
        end_wait(decoder, call, outcome, ns, slice);
    else if (outcome.result != RESULT_NO_WAIT)
        count_io(decoder, call, outcome, ns);
    if (slice && !call->wait)
        recording_keep_event(decoder->recording, QUOTA_IO, slice, weight);
    call->start = 0;
    track->blocking_calls--;
}

static void end_calls_from(struct decoder *decoder, unsigned level, struct outcome outcome)
{
    struct blocking_call *calls = decoder->stack.track->families[FAMILY_WAITS];

    for (unsigned i = BLOCKING_LEVELS; calls && i-- > level;)
        if (calls[i].start)
            end_call(decoder, &calls[i], outcome);
}

void end_blocking_calls(struct decoder *decoder, uint32_t interval)
{
    end_calls_from(decoder, 0, (struct outcome){.is_stuck = true, .interval = interval});
}

void forget_blocking_calls(struct decoder *decoder)
{
    end_calls_from(decoder, 0, (struct outcome){RESULT_NO_WAIT});
}

void end_blocking_calls_with_thread(struct decoder *decoder)
{
    struct blocking_call *outermost = decoder->stack.track->families[FAMILY_WAITS];

    end_calls_from(decoder, 1, (struct outcome){RESULT_NO_WAIT});
    if (outermost && outermost->start && outermost->wait &&
        outermost->wait->call == WAIT_IN_omp_barrier)
        end_call(decoder, outermost, (struct outcome){RESULT_IDLED});
    forget_blocking_calls(decoder);
}

static struct blocking_call *innermost_call(const struct track *track)
{
    struct blocking_call *calls = track->families[FAMILY_WAITS];

    for (unsigned i = BLOCKING_LEVELS; track->blocking_calls > 0 && i-- > 0;)
        if (calls[i].start && calls[i].depth == track_depth(track))
            return &calls[i];
    return NULL;
}

void add_stall_to_blocking_calls(struct track *track, uint64_t ns)
{
    struct blocking_call *calls = track->families[FAMILY_WAITS];

    for (unsigned i = 0; track->blocking_calls > 0 && i < BLOCKING_LEVELS; i++)
        calls[i].stall_ns += ns;
}

enum off_cpu_kind reason_for_blocking(const struct track *track)
{
    const struct blocking_call *call = innermost_call(track);

    return call ? off_cpu_kind_of(awaited_by(call)) : OFF_CPU_OTHER;
}

static struct blocking_call *begin_call(struct decoder *decoder, unsigned level)
{
    struct track *track = decoder->stack.track;

    end_calls_from(decoder, level, (struct outcome){RESULT_NO_WAIT});
    if (!track->families[FAMILY_WAITS])
        track->families[FAMILY_WAITS] = g_new0(struct blocking_call, BLOCKING_LEVELS);
    struct blocking_call *calls = track->families[FAMILY_WAITS];
    calls[level] = (struct blocking_call){track->time, track_depth(track), track->calls};
    track->blocking_calls++;
    return &calls[level];
}

static void on_io(struct decoder *decoder, const struct event *event)
{
    struct io_call_state io;

    if (!io_call_read(decoder, event, &io))
        return;
    struct blocking_call *call = begin_call(decoder, io.payload.level);
    call->io = io;
    call->blocked_before = decoder->stack.track->off_cpu_ns[off_cpu_kind_of(io_call_awaits(&io))];
}

static void on_target(struct decoder *decoder, const struct event *event)
{
    const char *name = io_target_in(decoder, event);
    struct blocking_call *call = innermost_call(decoder->stack.track);

    if (name && event->value != TARGET_OF_CALL)
        io_target_set(decoder, (int)event->value, name);
    else if (name && call)
        call->io.target = name;
}

static void on_unblock(struct decoder *decoder, const struct event *event)
{
    const unsigned level = unblock_level(event->value);

    end_calls_from(decoder, level + 1, (struct outcome){RESULT_NO_WAIT});
    end_calls_from(decoder, level, (struct outcome){unblock_result(event->value)});
}

/* Returns NULL, and counts damage, if the payload makes no sense. */
static const struct object_payload *object_payload(struct decoder *decoder,
                                                   const struct event *event, unsigned calls)
{
    const struct object_payload *payload = event->payload;

    if (event->size >= sizeof *payload && payload->call < calls && payload->level < BLOCKING_LEVELS)
        return payload;
    decoder->damaged_slots++;
    return NULL;
}

static const struct stack *stack_in(struct decoder *decoder, const struct event *event)
{
    const struct object_payload *payload = event->payload;

    return event_stack(decoder, payload + 1, event->size - sizeof *payload);
}

/* It is a slice of no length, since an arrow must start in a slice. */
static struct timeline_event *release_slice(struct track *track, const char *name, uint64_t object)
{
    struct slice_arguments arguments = {0};

    add_object_arguments(&arguments, object, NULL);
    return timeline_event_new_slice(track, CATEGORY_NAMES[CATEGORY_LOCK], name, track->time,
                                    track->time, arguments.all, arguments.count);
}

static enum awaited awaited_in(struct decoder *decoder, const struct object_payload *payload,
                               const struct stack *stack)
{
    const enum wait_kind kind = WAITS[payload->call].kind;

    if (kind != WAIT_FUTEX)
        return awaited_in_function(kind, WAITS[payload->call].name);
    const enum awaited awaited =
        wait_profile_judge_futex(decoder->recording, stack, payload->expected == CONTENDED_MUTEX);
    return awaited == AWAITS_CONDITION && payload->is_timed ? AWAITS_CONDITION_OR_TIME : awaited;
}

static void on_wait(struct decoder *decoder, const struct event *event)
{
    const struct object_payload *payload = object_payload(decoder, event, WAIT_CALL_COUNT);
    struct track *track = decoder->stack.track;

    if (!payload)
        return;
    const struct stack *stack = stack_in(decoder, event);
    const enum wait_kind kind = WAITS[payload->call].kind;
    struct blocking_call *call = begin_call(decoder, payload->level);
    struct wait *wait = call->wait = g_new(struct wait, 1);
    *wait = (struct wait){
        .call = payload->call,
        .kind = kind == WAIT_FUTEX ? WAIT_SIGNAL : kind,
        .awaits = awaited_in(decoder, payload, stack),
        .function = WAITS[payload->call].name,
        .name = kind == WAIT_FILE_LOCK ? io_target_of(decoder, (int)event->value) : NULL,
        .stack = stack,
        .tid = decoder->thread->tid,
        .owner = kind == WAIT_FUTEX ? 0 : payload->owner,
        .start = track->time,
    };
    if (wait->kind == WAIT_BARRIER)
        wait->arrival = release_new(RELEASE_ALL, wait->stack,
                                    release_slice(track, "last to arrive", event->value));
    call->object = event->value;
    call->ticks = add_ordered(decoder, wait_began, event->value, wait)->ticks;
}

static void on_release(struct decoder *decoder, const struct event *event)
{
    const struct object_payload *payload = object_payload(decoder, event, RELEASE_CALL_COUNT);

    if (!payload)
        return;
    struct timeline_event *slice =
        release_slice(decoder->stack.track, RELEASES[payload->call].name, event->value);
    add_ordered(decoder, object_released, event->value,
                release_new(RELEASES[payload->call].kind, stack_in(decoder, event), slice));
}

static void on_take(struct decoder *decoder, const struct event *event)
{
    add_ordered(decoder, object_taken, event->value, NULL)->words[1] = decoder->thread->tid;
}

void release_joiner(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;

    /* After the calls that the thread's end has just closed. */
    track->time++;
    struct timeline_event *slice = timeline_event_new_slice(
        track, CATEGORY_NAMES[CATEGORY_THREAD], "thread end", track->time, track->time, NULL, 0);
    add_ordered(decoder, thread_ended, event->value, release_new(RELEASE_ALL, NULL, slice));
}

const struct event_family WAIT_FAMILY = {
    .handlers =
        {
            [EVENT_WAIT] = on_wait,
            [EVENT_IO] = on_io,
            [EVENT_TARGET] = on_target,
            [EVENT_UNBLOCK] = on_unblock,
            [EVENT_RELEASE] = on_release,
            [EVENT_TAKE] = on_take,
        },
    .create = wait_profile_new,
    .destroy = wait_profile_free,
    .export = wait_profile_export,
    .process_create = wakeups_new,
    .process_destroy = wakeups_free,
    .track_destroy = g_free,
};
