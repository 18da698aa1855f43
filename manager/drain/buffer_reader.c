#include "manager/drain/buffer_reader.h"

#include "manager/shm/ring_buffer.h"
#include "manager/util/locked.h"
#include "protocol/categories.h"

/* Past this many steps held back, the buffers that are holding them back are drained. */
enum { MAX_PENDING_STEPS = 1 << 15 };

/* The context that a thread would have written. */
struct idle_thread {
    uint32_t depth;
    struct context_payload context;
};

void stream_send_config(struct stream *stream, const struct thread_config *config)
{
    stream->buffer->config = *config;
    atomic_store(&stream->buffer->hook_mode, HOOK_MODE_STALE);
}

void stream_open(struct stream *stream, struct provider *provider, struct thread_buffer *buffer)
{
    LOCKED(&stream->lock);

    stream->provider = provider;
    stream->buffer = buffer;
    stream->subbuffer_slots = provider->subbuffer_slots;
    stream->streaming = provider->config.mode == MODE_STREAMING;
    stream->drained_until = timebase_ticks_now(provider->recording->timebase);
    stream->subbuffer = (struct subbuffer_view){0};
    stream->wrap_count = 0;
    stream->first_wrap_count = stream->sampled_wrap_count = 0;
    stream->has_saved = stream->is_ending = false;
    stream->memory = (struct decoder_memory){0};
    stream_send_config(stream, &provider->config);

    g_mutex_lock(&provider->sequencer.lock);
    g_ptr_array_add(provider->streams, stream);
    g_mutex_unlock(&provider->sequencer.lock);
}

/* Whether the sub-buffer begins as one should, and if so in which wrap. */
static bool read_subbuffer_header(const struct stream *stream, uint32_t which,
                                  struct subbuffer_view *subbuffer, uint32_t *wrap_count)
{
    const struct slot *first =
        &stream->buffer->slots[subbuffer_start(stream->subbuffer_slots, which)];
    /* In this order: a header's wrap count is written last. */
    const uint64_t data = atomic_load_explicit(&first->data, memory_order_acquire);
    const uint64_t word = atomic_load_explicit(&first->word, memory_order_acquire);

    *subbuffer = (struct subbuffer_view){first, (uint32_t)word, 1, slot_generation(word)};
    *wrap_count = (uint32_t)data;
    return slot_kind(word) == EVENT_SUBBUFFER &&
           (word & SLOT_VALUE_MASK) <= stream->subbuffer_slots && data <= UINT32_MAX &&
           (data & 1) == (which & 1);
}

static bool open_subbuffer(struct stream *stream, uint32_t wrap_count)
{
    struct subbuffer_view subbuffer;
    uint32_t found;

    if (stream->subbuffer.slots && stream->wrap_count == wrap_count)
        return true;
    if (!read_subbuffer_header(stream, wrap_count, &subbuffer, &found) || found != wrap_count)
        return false;
    stream->subbuffer = subbuffer;
    stream->wrap_count = wrap_count;
    return true;
}

static bool has_opened(const struct stream *stream, uint32_t wrap_count)
{
    struct subbuffer_view subbuffer;
    uint32_t found;

    return read_subbuffer_header(stream, wrap_count, &subbuffer, &found) && found == wrap_count;
}

/* The provider skips a wrap count while one of its sub-buffers is pinned. The later sub-buffer is
 * looked at first, or the provider could open both between our two looks and seem to have skipped.
 */
static bool open_subbuffer_in_use(struct stream *stream)
{
    const uint32_t next = stream->wrap_count + 1;
    const bool has_next = has_opened(stream, next);

    return open_subbuffer(stream, stream->wrap_count) || (has_next && open_subbuffer(stream, next));
}

static bool is_blocked(const struct stream *stream)
{
    return stream->memory.writer.awaited_token != 0;
}

static void read_subbuffer(struct stream *stream, struct decoder *decoder,
                           enum subbuffer_state state)
{
    decoder_read(decoder, &stream->subbuffer, state);
    if (is_blocked(stream))
        return;
    stream->subbuffer.slots = NULL;
    stream->wrap_count++;
}

/* A request that makes no sense is answered all the same: the program must not be left waiting. */
static void serve_save_request(struct stream *stream, struct decoder *decoder)
{
    struct thread_buffer *buffer = stream->buffer;
    struct fifo_packet packet = fifo_latest(&buffer->to_manager);

    if (packet.request != FIFO_SAVE_BUFFER)
        return;
    if (!stream->has_saved || packet.data32 != stream->saved_wrap_count) {
        if (open_subbuffer(stream, packet.data32))
            read_subbuffer(stream, decoder, SUBBUFFER_FULL);
        else
            decoder->damaged_slots++;
        if (is_blocked(stream))
            return;
        stream->has_saved = true;
        stream->saved_wrap_count = packet.data32;
    }
    const struct fifo_packet last_reply = fifo_latest(&buffer->to_provider);
    packet.request = FIFO_BUFFER_SAVED;
    if (last_reply.request != packet.request || last_reply.data32 != packet.data32) {
        fifo_send(&buffer->to_provider, packet);
        futex_wake(fifo_doorbell(&buffer->to_provider), 1);
    }
}

void stream_nudge(struct stream *stream)
{
    if (!atomic_exchange(&stream->wants_everything, true))
        announce_buffer(stream->control, stream->id);
}

static void pass_on_steps(struct stream *stream, uint64_t drained_until)
{
    struct provider *provider = stream->provider;
    LOCKED(&provider->sequencer.lock);
    uint64_t watermark = UINT64_MAX;

    sequencer_add(&provider->sequencer, stream->memory.steps);
    g_array_set_size(stream->memory.steps, 0);
    stream->drained_until = MAX(stream->drained_until, drained_until);
    if (provider->sequencer.pending->len == 0)
        return;
    for (guint i = 0; i < provider->streams->len; i++)
        watermark = MIN(watermark, ((struct stream *)provider->streams->pdata[i])->drained_until);
    sequencer_apply_until(&provider->sequencer, provider, watermark);

    const GArray *pending = provider->sequencer.pending;
    if (pending->len < MAX_PENDING_STEPS)
        return;
    const uint64_t goal = g_array_index(pending, struct step, pending->len / 2).ticks;
    for (guint i = 0; i < provider->streams->len; i++)
        if (((struct stream *)provider->streams->pdata[i])->drained_until < goal)
            stream_nudge(provider->streams->pdata[i]);
}

/* True if it read up to where the provider is writing. */
static bool read_subbuffer_in_use(struct stream *stream, struct decoder *decoder)
{
    if (!is_blocked(stream) && open_subbuffer_in_use(stream))
        decoder_read(decoder, &stream->subbuffer, SUBBUFFER_IN_USE);
    struct fifo_packet packet = fifo_latest(&stream->buffer->to_manager);
    return !is_blocked(stream) &&
           (packet.request != FIFO_SAVE_BUFFER ||
            (stream->has_saved && packet.data32 == stream->saved_wrap_count));
}

/* A ring starts at its older sub-buffer, unless that is not the one just before the newer. Returns
 * whether anything came before that. */
static bool find_start_of_ring(struct stream *stream)
{
    struct subbuffer_view subbuffer;
    uint32_t even, odd;
    const bool has_even = read_subbuffer_header(stream, 0, &subbuffer, &even);
    const bool has_odd = read_subbuffer_header(stream, 1, &subbuffer, &odd);

    if (has_even && has_odd)
        stream->wrap_count = even + 1 == odd || odd + 1 == even ? MIN(even, odd) : MAX(even, odd);
    else if (has_even || has_odd)
        stream->wrap_count = has_even ? even : odd;
    return stream->wrap_count > stream->first_wrap_count;
}

static bool next_subbuffer_was_overwritten(const struct stream *stream)
{
    struct subbuffer_view subbuffer;
    uint32_t wrap_count;

    return !read_subbuffer_header(stream, stream->wrap_count, &subbuffer, &wrap_count) &&
           (subbuffer.slots->word != 0 || subbuffer.slots->data != 0 || (stream->wrap_count > 1));
}

static void read_the_rest(struct stream *stream, struct decoder *decoder)
{
    if (!stream->is_ending) {
        if (stream->streaming)
            serve_save_request(stream, decoder);
        else
            decoder->interval.track_is_cut = find_start_of_ring(stream);
        stream->is_ending = !is_blocked(stream);
        stream->subbuffers_left = 2;
    }
    while (stream->is_ending && stream->subbuffers_left > 0) {
        if (!open_subbuffer_in_use(stream)) {
            decoder->damaged_slots += next_subbuffer_was_overwritten(stream);
            stream->subbuffers_left = 0;
            return;
        }
        /* A thread that outlives exit() may go on past what we read, and open the next sub-buffer.
         */
        const bool is_last = !has_opened(stream, stream->wrap_count + 1);
        read_subbuffer(stream, decoder, SUBBUFFER_ABANDONED);
        if (is_blocked(stream))
            return;
        if (is_last && stream->subbuffers_left > 1)
            decoder->damaged_slots += next_subbuffer_was_overwritten(stream);
        stream->subbuffers_left = is_last ? 0 : stream->subbuffers_left - 1;
    }
}

enum reach { REACH_SAVED, REACH_WRITTEN, REACH_END };

/* A drain stops at a fiber that is resumed from another buffer, until that buffer has been drained
 * as far as the suspension. The suspension was written first, so only damage can make a circle. */
struct drain {
    struct stream *stream;
    enum reach reach;
    uint64_t goal;             /* the token that it is for, or 0 */
    const struct drain *outer; /* which awaits that */
    uint64_t began;            /* ticks */
    uint64_t awaited;
    struct stream *source; /* of `awaited`; NULL if no buffer has it */
};

static bool has_gone_far_enough(const struct drain *drain)
{
    const struct decoder_memory *memory = &drain->stream->memory;

    if (drain->goal)
        return memory->writer.last_token && (int32_t)(memory->writer.last_token - drain->goal) >= 0;
    return drain->reach != REACH_END && memory->latest_ticks > drain->began;
}

static struct stream *source_of(struct provider *provider, uint64_t token)
{
    LOCKED(&provider->sequencer.lock);

    for (guint i = 0; i < provider->streams->len; i++) {
        struct stream *stream = provider->streams->pdata[i];
        if (stack_token(stream->id, (uint32_t)token) == token)
            return stream;
    }
    return NULL;
}

/* True if it has stopped to await another buffer. No drain holds two streams' locks. */
static bool drain_until_blocked(struct drain *drain)
{
    struct stream *stream = drain->stream;
    LOCKED(&stream->lock);
    const bool to_end = drain->reach == REACH_END || stream->is_ending;
    struct decoder decoder;
    bool caught_up = false;

    if (!drain->goal && atomic_exchange(&stream->wants_everything, false))
        drain->reach = MAX(drain->reach, REACH_WRITTEN);
    if (!stream->provider || (stream->streaming ? stream->is_copy : !to_end) ||
        (drain->goal && has_gone_far_enough(drain)))
        return false;
    const uint64_t now = timebase_ticks_now(stream->provider->recording->timebase);
    drain->began = drain->began ? drain->began : now;
    stream->memory.writer.due_token = drain->awaited;
    decoder_begin(&decoder, stream->provider, &stream->memory);
    if (to_end) {
        read_the_rest(stream, &decoder);
    } else {
        serve_save_request(stream, &decoder);
        caught_up = drain->reach == REACH_WRITTEN && read_subbuffer_in_use(stream, &decoder);
    }
    /* A ring is read only when it is too late to mute, perhaps by a snapshot's copy of us. */
    if (stream->streaming)
        muting_update(decoder.recording->muting, decoder.stack.shard,
                      recording_probe_ns(decoder.recording), WHOLE_RUN);
    decoder_end(&decoder, &stream->memory);
    if (!to_end)
        actions_follow_muting(stream->provider->actions);
    pass_on_steps(stream, caught_up ? now : stream->memory.latest_ticks);
    if (!is_blocked(stream) || has_gone_far_enough(drain))
        return false;
    drain->awaited = stream->memory.writer.awaited_token;
    drain->source = source_of(stream->provider, drain->awaited);
    return true;
}

static void drain_in_order(struct drain *drain)
{
    for (const struct drain *outer = drain->outer; outer; outer = outer->outer)
        if (outer->stream == drain->stream)
            return;
    while (drain_until_blocked(drain))
        if (drain->source)
            drain_in_order(&(struct drain){drain->source, MAX(drain->reach, REACH_WRITTEN),
                                           drain->awaited, drain});
}

void stream_drain(struct stream *stream, bool everything)
{
    drain_in_order(&(struct drain){stream, everything ? REACH_WRITTEN : REACH_SAVED});
}

static void count_dropped(struct stream *stream, struct decoder *decoder)
{
    const struct thread_config *config = &stream->provider->config;
    const uint64_t events = stream->buffer->dropped_events, calls = stream->buffer->dropped_calls;

    if (events == 0)
        return;
    if (calls > events || (config->mode != MODE_ONESHOT && config->overflow != OVERFLOW_DROP)) {
        decoder->damaged_slots++;
        return;
    }
    decoder->recording->dropped_calls += calls;
    stream->provider->process->overflowed = true;
    decoder->recording->run.window_only |= config->mode == MODE_ONESHOT;
    notes_add(decoder->recording->notes,
              config->mode == MODE_ONESHOT
                  ? "events were dropped: a oneshot buffer was full (raise BUFFER)"
                  : "events were dropped: the manager fell behind (OVERFLOW=drop)",
              events);
}

static void send_exit_message(struct decoder *decoder, uint64_t time, const char *exit_reason)
{
    struct track *track = decoder->stack.track;

    track->time = next_time(track->time, time);
    struct mark *mark = mark_new(track, &(struct fxt_record){
                                            .kind = FXT_EVENT,
                                            .time = track->time,
                                            .category = fxt_string(CATEGORY_NAMES[CATEGORY_THREAD]),
                                            .name = fxt_string(g_intern_string(exit_reason)),
                                        });
    recording_keep_mark(decoder->recording, QUOTA_THREADS, mark, INT64_MAX - mark->record.time);
}

static bool has_noticed_interval(const struct stream *stream)
{
    return fifo_latest(&stream->buffer->status).data64 == stream->provider->config.interval;
}

void stream_note_if_idle(struct stream *stream)
{
    const struct thread_config *config = &stream->provider->config;
    const struct thread_buffer *buffer = stream->buffer;

    if (stream->is_copy || !(config->categories & category_bit(CATEGORY_FUNCTION)) ||
        has_noticed_interval(stream))
        return;
    struct idle_thread idle = {buffer->depth,
                               {buffer->writer.tid, buffer->writer.thread_serial,
                                .interval = config->interval, .resumes = true}};
    memcpy(idle.context.name, buffer->writer.name, THREAD_NAME_BYTES);
    for (size_t i = 0; i < MIN(idle.depth, MAX_CONTEXT_FRAMES); i++)
        idle.context.functions[i] = buffer->shadow[i].function;
    /* A thread that has woken meanwhile speaks for itself. */
    if (idle.depth == 0 || idle.context.tid == 0 || has_noticed_interval(stream))
        return;
    g_free(stream->idle);
    stream->idle = g_memdup2(&idle, sizeof idle);
}

static void speak_for_idle_thread(struct stream *stream, struct decoder *decoder)
{
    g_autofree struct idle_thread *idle = g_steal_pointer(&stream->idle);

    if (!idle || idle->context.interval <= decoder->interval.number)
        return;
    struct event event = {
        EVENT_CONTEXT, idle->depth, timebase_ticks_now(decoder->recording->timebase),
        .payload = &idle->context,
        .size = offsetof(struct context_payload, functions) +
                MIN(idle->depth, MAX_CONTEXT_FRAMES) * sizeof *idle->context.functions};
    decoder_dispatch(decoder, &event);
}

/* An event that was being written as the session stopped would lack its callers. */
static void skip_until_next_interval(struct stream *stream)
{
    stream->memory.interval.least = stream->provider->recording->intervals->latest + 1;
    stream->memory.interval.is_skipped = true;
}

void stream_end_interval(struct stream *stream)
{
    stream_drain(stream, true);
    LOCKED(&stream->lock);
    struct decoder decoder;

    if (!stream->streaming)
        return;
    decoder_begin(&decoder, stream->provider, &stream->memory);
    speak_for_idle_thread(stream, &decoder);
    if (decoder.stack.track)
        decoder_end_open_calls(&decoder, INTERVAL_GOES_ON);
    decoder_end(&decoder, &stream->memory);
    pass_on_steps(stream, timebase_ticks_now(decoder.recording->timebase));
    skip_until_next_interval(stream);
}

void stream_forget(struct stream *stream)
{
    LOCKED(&stream->lock);
    struct decoder decoder;

    decoder_begin(&decoder, stream->provider, &stream->memory);
    decoder_end_track(&decoder, 0);
    decoder_end(&decoder, &stream->memory);
    pass_on_steps(stream, timebase_ticks_now(decoder.recording->timebase));
    g_array_unref(stream->memory.steps);
    stream->memory = (struct decoder_memory){0};
    skip_until_next_interval(stream);
    g_clear_pointer(&stream->idle, g_free);
    stream->first_wrap_count = buffer_progress(stream->buffer, stream->subbuffer_slots).wrap_count;
    stream->buffer->dropped_events = stream->buffer->dropped_calls = 0;
}

void stream_abandon(struct stream *stream)
{
    LOCKED(&stream->lock);

    g_clear_pointer(&stream->idle, g_free);
    stream->provider = NULL;
}

static bool was_recording_at(const struct decoder *decoder, uint64_t time)
{
    return time < intervals_find(decoder->recording->intervals, decoder->interval.number)->stop;
}

void stream_finish(struct stream *stream, uint64_t time, const char *exit_reason)
{
    drain_in_order(&(struct drain){stream, REACH_END});
    LOCKED(&stream->lock);
    struct decoder decoder;

    decoder_begin(&decoder, stream->provider, &stream->memory);
    count_dropped(stream, &decoder);
    /* What became of the calls that a full oneshot buffer left open is not known. */
    if (stream->provider->config.mode == MODE_ONESHOT && stream->buffer->dropped_events > 0)
        time = 0;
    else
        speak_for_idle_thread(stream, &decoder);
    g_clear_pointer(&stream->idle, g_free);
    if (exit_reason && decoder.stack.track && time > 0 && was_recording_at(&decoder, time))
        send_exit_message(&decoder, time, exit_reason);
    decoder_end_track(&decoder, time);
    decoder_end(&decoder, &stream->memory);
    pass_on_steps(stream, UINT64_MAX);
    g_clear_pointer(&stream->memory.steps, g_array_unref);
    stream->provider = NULL;
}

void stream_prepare_snapshot(struct stream *stream)
{
    stream_drain(stream, true);
    if (stream->provider->state != PROVIDER_ENDED)
        stream_note_if_idle(stream);
    stream->copy = stream->streaming
                       ? g_memdup2(stream->buffer, offsetof(struct thread_buffer, shadow))
                       : ring_copy(stream->buffer, stream->subbuffer_slots);
}

void stream_settle_snapshot(struct stream *stream, bool in_copy)
{
    stream->is_copy = in_copy;
    if (in_copy)
        stream->buffer = stream->copy;
    else
        g_clear_pointer(&stream->copy, g_free);
}
