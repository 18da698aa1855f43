#include "manager/waits/blocking_events.h"

#include "analysis/slices/wait_mark.h"
#include "manager/waits/wait_profile.h"
#include "manager/waits/wakeups.h"
#include "protocol/categories.h"

#define WAIT_ROW(name, kind) {#name, kind},
#define RELEASE_ROW(constant, name, kind) {name, kind},
#define IO_ROW(name, subject, amount) {#name, subject, amount},

static const struct {
    const char *name;
    enum wait_kind kind;
} WAITS[] = {WAIT_CALLS(WAIT_ROW)};

static const struct {
    const char *name;
    enum release_kind kind;
} RELEASES[] = {RELEASE_CALLS(RELEASE_ROW)};

static const struct {
    const char *name, *subject, *amount;
} IO[] = {IO_CALLS(IO_ROW)};

/* A call that has not returned. A track's slot holds an array of these, one for each level. */
struct blocking_call {
    uint64_t start; /* 0 if there is none at this level */
    size_t depth;
    uint64_t calls_before; /* the track's count */
    struct wait *wait;     /* NULL for I/O */
    uint64_t object, ticks;
    struct io_payload io;
};

struct outcome {
    int64_t result;
    bool is_stuck;
    uint32_t interval; /* whose end found it stuck; 0 if the thread's did */
};

struct arguments {
    struct fxt_argument all[5];
    unsigned count;
};

static void add_number(struct arguments *arguments, enum fxt_argument_type type, const char *name,
                       uint64_t value)
{
    if (name)
        arguments->all[arguments->count++] =
            (struct fxt_argument){type, fxt_string(name), .unsigned_value = value};
}

static void add_text(struct arguments *arguments, const char *name, const char *text)
{
    arguments->all[arguments->count++] =
        (struct fxt_argument){FXT_ARGUMENT_STRING, fxt_string(name), .string = fxt_string(text)};
}

static void add_object(struct arguments *arguments, uint64_t object)
{
    add_number(arguments, FXT_ARGUMENT_POINTER, "object", object);
    add_text(arguments, "name", NULL);
}

static void add_io(struct arguments *arguments, const struct io_payload *io, struct outcome outcome)
{
    add_number(arguments, FXT_ARGUMENT_INT32, IO[io->call].subject, (uint64_t)(int64_t)io->subject);
    add_number(arguments, FXT_ARGUMENT_UINT64, IO[io->call].amount, io->amount);
    if (!outcome.is_stuck && outcome.result > RESULT_ABANDONED)
        add_number(arguments, FXT_ARGUMENT_INT64, "result", (uint64_t)MAX(outcome.result, -1));
}

static void add_outcome(struct arguments *arguments, struct outcome outcome)
{
    if (outcome.is_stuck)
        add_number(arguments, FXT_ARGUMENT_BOOL, "unfinished", true);
    else if (outcome.result <= RESULT_ABANDONED)
        add_number(arguments, FXT_ARGUMENT_BOOL, "abandoned", true);
    else if (outcome.result < 0)
        add_text(arguments, "error", strerrorname_np((int)-outcome.result));
}

static struct timeline_event *slice_of(struct track *track, const struct blocking_call *call,
                                       uint64_t end, struct outcome outcome)
{
    struct arguments arguments = {0};

    if (call->wait) {
        add_object(&arguments, call->object);
        add_text(&arguments, WAIT_MARK_ARGUMENT, NULL);
    } else {
        add_io(&arguments, &call->io, outcome);
    }
    add_outcome(&arguments, outcome);
    return timeline_event_new_slice(track, CATEGORY_NAMES[call->wait ? CATEGORY_LOCK : CATEGORY_IO],
                                    call->wait ? call->wait->function : IO[call->io.call].name,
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

static void end_call(struct decoder *decoder, struct blocking_call *call, struct outcome outcome)
{
    struct track *track = decoder->stack.track;
    struct recording *recording = decoder->recording;
    struct wait *wait = call->wait;
    const uint64_t end = end_of(track, call), ns = (end ? end : track->time) - call->start;
    const uint64_t weight = outcome.is_stuck ? INT64_MAX : ns;
    const bool is_shown =
        end && outcome.result != RESULT_NO_WAIT &&
        quotas_admit(decoder->quotas, wait ? quota_of_wait(wait->kind) : QUOTA_IO, weight);
    struct timeline_event *slice = is_shown ? slice_of(track, call, end, outcome) : NULL;

    call->start = 0;
    track->blocking_calls--;
    if (wait && slice && track->calls != call->calls_before) {
        slice->holds_calls = true;
        slice->extra_cost++;
    }
    if (wait) {
        wait->result = outcome.result;
        wait->is_stuck = outcome.is_stuck;
        wait->interval = outcome.interval;
        wait->ns = ns;
        wait->event = slice;
        struct ordered_event *ordered = add_ordered(decoder, wait_ended, call->object, wait);
        /* The end must be ordered after the beginning, even if a fiber has changed buffers since. A
         * wait that is stuck for good is ordered after all events of the other threads, since any
         * of them may have taken the lock. */
        ordered->ticks = MAX(ordered->ticks, call->ticks + 1);
        if (outcome.is_stuck &&
            (!outcome.interval || outcome.interval == recording_intervals(recording)->latest))
            ordered->ticks = MAX(ordered->ticks, timebase_ticks_now(recording_timebase(recording)));
    } else if (slice) {
        recording_keep_event(recording, QUOTA_IO, slice, weight);
    }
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

/* To accept a connection is to wait for work, as a poll does. */
static bool is_idling(enum io_call call)
{
    return call == IO_accept || call == IO_accept4 || call >= FIRST_IDLING_CALL;
}

enum off_cpu_kind reason_for_blocking(const struct track *track)
{
    const struct blocking_call *calls = track->families[FAMILY_WAITS];

    for (unsigned i = BLOCKING_LEVELS; calls && i-- > 0;) {
        if (!calls[i].start || calls[i].depth != track_depth(track))
            continue;
        if (calls[i].wait)
            return is_contention(calls[i].wait->kind) ? OFF_CPU_LOCK : OFF_CPU_IDLE;
        return is_idling(calls[i].io.call) ? OFF_CPU_IDLE : OFF_CPU_IO;
    }
    return OFF_CPU_OTHER;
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
    struct io_payload io;

    if (!event_payload(decoder, event, &io, sizeof io))
        return;
    if (event->value < BLOCKING_LEVELS && io.call < IO_CALL_COUNT)
        begin_call(decoder, (unsigned)event->value)->io = io;
    else
        decoder->damaged_slots++;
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
    struct arguments arguments = {0};

    add_object(&arguments, object);
    return timeline_event_new_slice(track, CATEGORY_NAMES[CATEGORY_LOCK], name, track->time,
                                    track->time, arguments.all, arguments.count);
}

static void on_wait(struct decoder *decoder, const struct event *event)
{
    const struct object_payload *payload = object_payload(decoder, event, WAIT_CALL_COUNT);
    struct track *track = decoder->stack.track;

    if (!payload)
        return;
    struct blocking_call *call = begin_call(decoder, payload->level);
    struct wait *wait = call->wait = g_new(struct wait, 1);
    *wait = (struct wait){WAITS[payload->call].kind,
                          WAITS[payload->call].name,
                          stack_in(decoder, event),
                          {track->process->pid, decoder->thread->tid},
                          payload->owner};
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
