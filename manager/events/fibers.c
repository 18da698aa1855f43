#include "manager/events/fibers.h"

#include "manager/annotations/durations.h"
#include "manager/events/track_end.h"
#include "manager/util/locked.h"

/* More than a provider can have parked, so only lost events can lead to it. */
enum { MAX_PARKED = 1 << 20 };

/* The fibers of one process. */
struct fibers {
    GMutex lock;
    GHashTable *parked; /* from a token to a track */
    GQueue idle;        /* of tracks, the longest idle first */
    _Atomic uint32_t count;
};

static struct fibers *fibers_of(const struct process_state *process)
{
    return process->families[FAMILY_FIBERS];
}

static void *fibers_new(struct process_state *process, struct process_state *parent)
{
    (void)process, (void)parent;
    struct fibers *fibers = g_new0(struct fibers, 1);

    fibers->parked = g_hash_table_new(NULL, NULL);
    return fibers;
}

static void fibers_free(void *state)
{
    struct fibers *fibers = state;

    g_hash_table_unref(fibers->parked);
    g_free(fibers);
}

GList *fibers_parked(const struct process_state *process)
{
    LOCKED(&fibers_of(process)->lock);

    return g_hash_table_get_values(fibers_of(process)->parked);
}

static struct track *unpark(struct process_state *process, uint64_t token)
{
    LOCKED(&fibers_of(process)->lock);
    void *track = NULL;

    g_hash_table_steal_extended(fibers_of(process)->parked, GSIZE_TO_POINTER(token), NULL, &track);
    return track;
}

/* Ends the attached track's calls, and lets the next fiber have it. */
static void retire(struct decoder *decoder, uint16_t call_flags)
{
    struct process_state *process = decoder->process;
    struct track *track = decoder->stack.track;

    track->time++;
    durations_and_calls_end(decoder, call_flags);
    call_stack_detach(&decoder->stack);
    if (track->tid < FIRST_FIBER_TID) {
        process_end_track(process, track);
        return;
    }
    LOCKED(&fibers_of(process)->lock);
    g_queue_push_tail(&fibers_of(process)->idle, track);
}

/* Once it is in the table, another worker may take it; so it is detached first. */
static void park(struct decoder *decoder, uint64_t token)
{
    struct process_state *process = decoder->process;
    struct track *track = decoder->stack.track;
    GHashTable *parked = fibers_of(process)->parked;

    call_stack_detach(&decoder->stack);
    g_mutex_lock(&fibers_of(process)->lock);
    const bool fits = token && g_hash_table_size(parked) < MAX_PARKED &&
                      !g_hash_table_contains(parked, GSIZE_TO_POINTER(token));
    if (fits)
        g_hash_table_insert(parked, GSIZE_TO_POINTER(token), track);
    g_mutex_unlock(&fibers_of(process)->lock);
    if (!fits) {
        call_stack_attach(&decoder->stack, track);
        retire(decoder, CALL_UNFINISHED);
    }
}

static void advance(struct track *track, uint64_t time)
{
    track->time = next_time(track->time, time);
}

/* A `token` of 0 means that the fiber is over. The thread's own stack is parked even then, under a
 * token that no event can have. */
static void leave_stack(struct decoder *decoder, uint64_t token, uint64_t time)
{
    struct thread_state *thread = decoder->thread;
    struct track *track = decoder->stack.track;

    if (track) {
        advance(track, time);
        if (!thread->on_fiber)
            token = thread->own_token = token ? token : ~(uint64_t)track;
        if (token)
            park(decoder, token);
        else
            retire(decoder, 0);
    }
    thread->on_fiber = true;
}

/* Buffers are decoded in any order, so an idle track may still be in use at this buffer's time. */
static struct track *take_idle_track(struct process_state *process, uint64_t time)
{
    LOCKED(&fibers_of(process)->lock);
    const struct track *oldest = g_queue_peek_head(&fibers_of(process)->idle);

    return oldest && oldest->time < time ? g_queue_pop_head(&fibers_of(process)->idle) : NULL;
}

void fibers_attach_new(struct decoder *decoder, uint64_t time)
{
    static _Atomic uint32_t tracks_made;
    struct process_state *process = decoder->process;
    struct track *track = take_idle_track(process, time);

    if (!track) {
        track = track_new(process->info, FIRST_FIBER_TID + tracks_made++ % FIRST_FIBER_TID);
        track->thread_serial = UINT32_MAX;
        g_snprintf(track->name, sizeof track->name, "fiber %u", ++fibers_of(process)->count);
    }
    call_stack_attach(&decoder->stack, track);
}

static void on_suspend(struct decoder *decoder, const struct event *event)
{
    /* A fiber that has made no call needs a track too, or its token would be awaited for ever. */
    if (!decoder->stack.track && decoder->thread->on_fiber)
        fibers_attach_new(decoder, event->time);
    leave_stack(decoder, event->value, event->time);
    if (event->value)
        decoder->thread->last_token = event->value;
}

static struct track *unpark_or_await(struct decoder *decoder, uint64_t token)
{
    struct track *track = unpark(decoder->process, token);

    if (!track && token != decoder->thread->due_token)
        decoder->thread->awaited_token = token;
    return track;
}

static void on_resume(struct decoder *decoder, const struct event *event)
{
    struct thread_state *thread = decoder->thread;
    struct track *track = unpark_or_await(decoder, event->value);

    if (thread->awaited_token)
        return;
    leave_stack(decoder, 0, event->time);
    if (!track)
        return;
    thread->on_fiber = event->value != thread->own_token;
    const uint64_t suspended = track->time;
    advance(track, event->time);
    call_stack_attach(&decoder->stack, track);
    call_stack_add_off_cpu(&decoder->stack, OFF_CPU_IDLE, track->time - suspended);
}

static void on_discard(struct decoder *decoder, const struct event *event)
{
    struct track *running = decoder->stack.track, *dead = unpark_or_await(decoder, event->value);

    if (!dead)
        return;
    if (running)
        call_stack_detach(&decoder->stack);
    call_stack_attach(&decoder->stack, dead);
    retire(decoder, CALL_UNFINISHED);
    if (running)
        call_stack_attach(&decoder->stack, running);
}

void fibers_reconcile(struct decoder *decoder, bool on_fiber, uint64_t time)
{
    struct thread_state *thread = decoder->thread;

    if (on_fiber != thread->on_fiber)
        leave_stack(decoder, 0, time);
    thread->on_fiber = on_fiber;
    if (decoder->stack.track)
        return;
    struct track *own = on_fiber ? NULL : unpark(decoder->process, thread->own_token);
    if (own)
        call_stack_attach(&decoder->stack, own);
    else if (on_fiber)
        fibers_attach_new(decoder, time);
}

/* Ends the parked and idle tracks, which belong to no buffer. A fiber's calls end where it last
 * ran, since it may have been over long before its process. */
static void fibers_end_all(struct process_state *process, uint64_t time)
{
    struct decoder_checkpoint checkpoint = {0};
    struct decoder decoder;
    GHashTableIter parked;
    void *value;

    decoder_begin(&decoder, process, &checkpoint);
    g_hash_table_iter_init(&parked, fibers_of(process)->parked);
    for (; g_hash_table_iter_next(&parked, NULL, &value); g_hash_table_iter_remove(&parked)) {
        struct track *track = value;
        call_stack_attach(&decoder.stack, track);
        end_attached_track(&decoder, track->tid < FIRST_FIBER_TID ? time : 0);
    }
    decoder_end(&decoder, &checkpoint);
    decoder_checkpoint_clear(&checkpoint);
    while ((value = g_queue_pop_head(&fibers_of(process)->idle)))
        process_end_track(process, value);
}

const struct event_family FIBER_FAMILY = {
    .handlers =
        {
            [EVENT_SUSPEND] = on_suspend,
            [EVENT_RESUME] = on_resume,
            [EVENT_DISCARD] = on_discard,
        },
    .process_create = fibers_new,
    .process_destroy = fibers_free,
    .process_stop = fibers_end_all,
};
