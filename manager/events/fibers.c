#include "manager/events/fibers.h"

#include "manager/annotations/durations.h"
#include "manager/util/locked.h"

/* More than a provider can have parked, so only lost events can lead to it. */
enum { MAX_PARKED = 1 << 20 };

/* Above any thread id that the kernel gives. */
enum { FIRST_FIBER_TID = 1 << 30 };

static struct track *unpark(struct provider *provider, uint64_t token)
{
    LOCKED(&provider->fibers.lock);
    void *track = NULL;

    g_hash_table_steal_extended(provider->fibers.parked, GSIZE_TO_POINTER(token), NULL, &track);
    return track;
}

/* Ends the attached track's calls, and lets the next fiber have it. */
static void retire(struct decoder *decoder, uint16_t call_flags)
{
    struct provider *provider = decoder->provider;
    struct track *track = decoder->stack.track;

    track->time++;
    durations_and_calls_end(decoder, call_flags);
    call_stack_detach(&decoder->stack);
    if (track->tid < FIRST_FIBER_TID) {
        provider_end_track(provider, track);
        return;
    }
    LOCKED(&provider->fibers.lock);
    g_queue_push_tail(&provider->fibers.idle, track);
}

/* Once it is in the table, another worker may take it; so it is detached first. */
static void park(struct decoder *decoder, uint64_t token)
{
    struct provider *provider = decoder->provider;
    struct track *track = decoder->stack.track;
    GHashTable *parked = provider->fibers.parked;

    call_stack_detach(&decoder->stack);
    g_mutex_lock(&provider->fibers.lock);
    const bool fits = token && g_hash_table_size(parked) < MAX_PARKED &&
                      !g_hash_table_contains(parked, GSIZE_TO_POINTER(token));
    if (fits)
        g_hash_table_insert(parked, GSIZE_TO_POINTER(token), track);
    g_mutex_unlock(&provider->fibers.lock);
    if (!fits) {
        call_stack_attach(&decoder->stack, track);
        retire(decoder, CALL_UNFINISHED);
    }
}

static void advance(struct track *track, uint64_t time)
{
    track->time = next_time(track->time, time);
}

/* With no token, a fiber is over; the thread's own stack is parked under one that no event has. */
static void leave_stack(struct decoder *decoder, uint64_t token, uint64_t time)
{
    struct thread_state *writer = decoder->writer;
    struct track *track = decoder->stack.track;

    if (track) {
        advance(track, time);
        if (!writer->on_fiber)
            token = writer->own_token = token ? token : ~(uint64_t)track;
        if (token)
            park(decoder, token);
        else
            retire(decoder, 0);
    }
    writer->on_fiber = true;
}

/* Buffers are decoded out of ordered event, so an idle track may still be in use at this buffer's
 * time. */
static struct track *take_idle_track(struct provider *provider, uint64_t time)
{
    LOCKED(&provider->fibers.lock);
    const struct track *oldest = g_queue_peek_head(&provider->fibers.idle);

    return oldest && oldest->time < time ? g_queue_pop_head(&provider->fibers.idle) : NULL;
}

void fibers_attach_new(struct decoder *decoder, uint64_t time)
{
    static _Atomic uint32_t tracks_made;
    struct provider *provider = decoder->provider;
    struct track *track = take_idle_track(provider, time);

    if (!track) {
        track = track_new(provider->process, FIRST_FIBER_TID + tracks_made++ % FIRST_FIBER_TID);
        track->thread_serial = UINT32_MAX;
        g_snprintf(track->name, sizeof track->name, "fiber %u", ++provider->fibers.count);
    }
    call_stack_attach(&decoder->stack, track);
}

void on_suspend(struct decoder *decoder, const struct event *event)
{
    /* A fiber that has made no call yet needs a track all the same, or its token would be awaited.
     */
    if (!decoder->stack.track && decoder->writer->on_fiber)
        fibers_attach_new(decoder, event->time);
    leave_stack(decoder, event->value, event->time);
    if (event->value)
        decoder->writer->last_token = event->value;
}

static struct track *unpark_or_await(struct decoder *decoder, uint64_t token)
{
    struct track *track = unpark(decoder->provider, token);

    if (!track && token != decoder->writer->due_token)
        decoder->writer->awaited_token = token;
    return track;
}

void on_resume(struct decoder *decoder, const struct event *event)
{
    struct thread_state *writer = decoder->writer;
    struct track *track = unpark_or_await(decoder, event->value);

    if (writer->awaited_token)
        return;
    leave_stack(decoder, 0, event->time);
    if (!track)
        return;
    writer->on_fiber = event->value != writer->own_token;
    advance(track, event->time);
    call_stack_attach(&decoder->stack, track);
}

void on_discard(struct decoder *decoder, const struct event *event)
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

void fibers_settle(struct decoder *decoder, bool on_fiber, uint64_t time)
{
    struct thread_state *writer = decoder->writer;

    if (on_fiber != writer->on_fiber)
        leave_stack(decoder, 0, time);
    writer->on_fiber = on_fiber;
    if (decoder->stack.track)
        return;
    struct track *own = on_fiber ? NULL : unpark(decoder->provider, writer->own_token);
    if (own)
        call_stack_attach(&decoder->stack, own);
    else if (on_fiber)
        fibers_attach_new(decoder, time);
}

/* A fiber's calls end where it last ran, since it may have been over long before its process. */
void fibers_end_all(struct provider *provider, uint64_t time)
{
    struct decoder_memory memory = {0};
    struct decoder decoder;
    GHashTableIter parked;
    void *value;

    decoder_begin(&decoder, provider, &memory);
    g_hash_table_iter_init(&parked, provider->fibers.parked);
    for (; g_hash_table_iter_next(&parked, NULL, &value); g_hash_table_iter_remove(&parked)) {
        struct track *track = value;
        call_stack_attach(&decoder.stack, track);
        decoder_end_track(&decoder, track->tid < FIRST_FIBER_TID ? time : 0);
    }
    decoder_end(&decoder, &memory);
    g_array_unref(memory.ordered_events);
    while ((value = g_queue_pop_head(&provider->fibers.idle)))
        provider_end_track(provider, value);
}
