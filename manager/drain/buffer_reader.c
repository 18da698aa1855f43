#include "manager/drain/buffer_reader.h"

#include "manager/drain/decoder.h"
#include "manager/drain/idle_thread.h"
#include "manager/events/call_events.h"
#include "manager/events/track_end.h"
#include "manager/shm/ring_buffer.h"
#include "manager/util/locked.h"
#include "protocol/categories.h"

/* When this many ordered events are waiting, the buffers that hold them back are drained. So they
 * are when this many tracks have ended, since an event that waits may keep a track in memory. */
enum { MAX_PENDING_EVENTS = 1 << 15, MAX_ENDED_TRACKS = 1 << 10 };

struct buffer_reader {
    struct control *control;
    uint32_t id;
    atomic_bool wants_everything;   /* the next drain is to read the sub-buffer in use as well */
    _Atomic uint64_t drained_until; /* ticks */

    GMutex lock;                   /* guards the following */
    struct process_state *process; /* NULL when there is nothing more to read */
    struct thread_buffer *buffer;
    uint32_t subbuffer_slots;
    bool streaming;
    struct subbuffer_view subbuffer; /* without slots, it is between sub-buffers */
    uint32_t wrap_count;             /* of that sub-buffer, or of the next */
    uint32_t first_wrap_count;       /* earlier sub-buffers were discarded by a reset */
    bool has_saved;
    uint32_t saved_wrap_count;
    bool is_ending;           /* every drain now reads all that is left */
    unsigned subbuffers_left; /* of those that an ending drain has to read */
    struct decoder_checkpoint checkpoint;

    /* The main thread's. */
    GQueue idle;                /* oldest first; see buffer_reader_save_if_idle */
    struct thread_buffer *copy; /* for a snapshot */
    bool is_copy;               /* set only in a snapshot's process, which has no workers */
};

struct buffer_reader *buffer_reader_new(struct control *control, uint32_t id)
{
    struct buffer_reader *reader = g_new0(struct buffer_reader, 1);

    reader->control = control;
    reader->id = id;
    return reader;
}

void buffer_reader_free(struct buffer_reader *reader)
{
    g_free(reader);
}

uint32_t buffer_reader_id(const struct buffer_reader *reader)
{
    return reader->id;
}

struct track *buffer_reader_track(const struct buffer_reader *reader)
{
    return reader->checkpoint.track;
}

void buffer_reader_open(struct buffer_reader *reader, struct process_state *process,
                        struct thread_buffer *buffer, uint32_t subbuffer_slots)
{
    LOCKED(&reader->lock);

    reader->process = process;
    reader->buffer = buffer;
    reader->subbuffer_slots = subbuffer_slots;
    reader->streaming = recording_settings(process->recording)->mode == MODE_STREAMING;
    reader->drained_until = timebase_ticks_now(recording_timebase(process->recording));
    reader->subbuffer = (struct subbuffer_view){0};
    reader->wrap_count = 0;
    reader->first_wrap_count = 0;
    reader->has_saved = reader->is_ending = false;
    reader->checkpoint = (struct decoder_checkpoint){0};

    g_mutex_lock(&process->sequencer.lock);
    g_ptr_array_add(process->readers, reader);
    g_mutex_unlock(&process->sequencer.lock);
}

/* Whether the sub-buffer begins as one should, and if so in which wrap. */
static bool read_subbuffer_header(const struct buffer_reader *reader, uint32_t which,
                                  struct subbuffer_view *subbuffer, uint32_t *wrap_count)
{
    const struct slot *first =
        &reader->buffer->slots[subbuffer_start(reader->subbuffer_slots, which)];
    /* The wrap count is read first because it is written last. Both loads pair with the release
     * stores of a header in libprofile/buffer/subbuffers.c. */
    const uint64_t data = atomic_load_explicit(&first->data, memory_order_acquire);
    const uint64_t word = atomic_load_explicit(&first->word, memory_order_acquire);

    *subbuffer = (struct subbuffer_view){first, (uint32_t)word, 1, slot_generation(word)};
    *wrap_count = (uint32_t)data;
    return slot_kind(word) == EVENT_SUBBUFFER &&
           (word & SLOT_VALUE_MASK) <= reader->subbuffer_slots && data <= UINT32_MAX &&
           (data & 1) == (which & 1);
}

static bool open_subbuffer(struct buffer_reader *reader, uint32_t wrap_count)
{
    struct subbuffer_view subbuffer;
    uint32_t found;

    if (reader->subbuffer.slots && reader->wrap_count == wrap_count)
        return true;
    if (!read_subbuffer_header(reader, wrap_count, &subbuffer, &found) || found != wrap_count)
        return false;
    reader->subbuffer = subbuffer;
    reader->wrap_count = wrap_count;
    return true;
}

static bool has_opened(const struct buffer_reader *reader, uint32_t wrap_count)
{
    struct subbuffer_view subbuffer;
    uint32_t found;

    return read_subbuffer_header(reader, wrap_count, &subbuffer, &found) && found == wrap_count;
}

/* A thread skips a wrap count while one of its sub-buffers is busy. We look at the later sub-buffer
 * first. Otherwise the thread could open both between our two looks, and seem to have skipped
 * one. */
static bool open_subbuffer_in_use(struct buffer_reader *reader)
{
    const uint32_t next = reader->wrap_count + 1;
    const bool has_next = has_opened(reader, next);

    return open_subbuffer(reader, reader->wrap_count) || (has_next && open_subbuffer(reader, next));
}

static bool is_blocked(const struct buffer_reader *reader)
{
    return reader->checkpoint.thread.awaited_token != 0;
}

static void read_subbuffer(struct buffer_reader *reader, struct decoder *decoder,
                           enum subbuffer_state state)
{
    decoder_read(decoder, &reader->subbuffer, state);
    if (is_blocked(reader))
        return;
    reader->subbuffer.slots = NULL;
    reader->wrap_count++;
}

/* A request that makes no sense is answered all the same: the program must not be left waiting. */
static void serve_save_request(struct buffer_reader *reader, struct decoder *decoder)
{
    struct thread_buffer *buffer = reader->buffer;
    struct fifo_packet packet = fifo_latest(&buffer->to_manager);

    if (packet.request != FIFO_SAVE_BUFFER)
        return;
    if (!reader->has_saved || packet.data32 != reader->saved_wrap_count) {
        if (open_subbuffer(reader, packet.data32))
            read_subbuffer(reader, decoder, SUBBUFFER_FULL);
        else
            decoder->damaged_slots++;
        if (is_blocked(reader))
            return;
        reader->has_saved = true;
        reader->saved_wrap_count = packet.data32;
    }
    const struct fifo_packet last_reply = fifo_latest(&buffer->to_provider);
    packet.request = FIFO_BUFFER_SAVED;
    if (last_reply.request != packet.request || last_reply.data32 != packet.data32) {
        fifo_send(&buffer->to_provider, packet);
        futex_wake(fifo_doorbell(&buffer->to_provider), 1);
    }
}

void buffer_reader_request_drain(struct buffer_reader *reader)
{
    if (!atomic_exchange(&reader->wants_everything, true))
        announce_buffer(reader->control, reader->id);
}

static void pass_to_sequencer(struct buffer_reader *reader, uint64_t drained_until)
{
    struct process_state *process = reader->process;
    LOCKED(&process->sequencer.lock);
    uint64_t watermark = UINT64_MAX;

    sequencer_add(&process->sequencer, reader->checkpoint.ordered_events);
    g_array_set_size(reader->checkpoint.ordered_events, 0);
    reader->drained_until = MAX(reader->drained_until, drained_until);
    if (process->sequencer.pending->len == 0)
        return;
    for (guint i = 0; i < process->readers->len; i++)
        watermark =
            MIN(watermark, ((struct buffer_reader *)process->readers->pdata[i])->drained_until);
    sequencer_apply_until(&process->sequencer, process, watermark);

    const GArray *pending = process->sequencer.pending;
    if (pending->len == 0 ||
        (pending->len < MAX_PENDING_EVENTS && process->ended_tracks < MAX_ENDED_TRACKS))
        return;
    process->ended_tracks = 0;
    const uint64_t goal = g_array_index(pending, struct ordered_event, pending->len / 2).ticks;
    for (guint i = 0; i < process->readers->len; i++)
        if (((struct buffer_reader *)process->readers->pdata[i])->drained_until < goal)
            buffer_reader_request_drain(process->readers->pdata[i]);
}

/* True if it read up to where the provider is writing. */
static bool read_subbuffer_in_use(struct buffer_reader *reader, struct decoder *decoder)
{
    if (!is_blocked(reader) && open_subbuffer_in_use(reader))
        decoder_read(decoder, &reader->subbuffer, SUBBUFFER_IN_USE);
    struct fifo_packet packet = fifo_latest(&reader->buffer->to_manager);
    return !is_blocked(reader) &&
           (packet.request != FIFO_SAVE_BUFFER ||
            (reader->has_saved && packet.data32 == reader->saved_wrap_count));
}

/* A ring starts at its older sub-buffer, unless that is not the one just before the newer. Returns
 * whether anything came before that. */
static bool find_start_of_ring(struct buffer_reader *reader)
{
    struct subbuffer_view subbuffer;
    uint32_t even, odd;
    const bool has_even = read_subbuffer_header(reader, 0, &subbuffer, &even);
    const bool has_odd = read_subbuffer_header(reader, 1, &subbuffer, &odd);

    if (has_even && has_odd)
        reader->wrap_count = even + 1 == odd || odd + 1 == even ? MIN(even, odd) : MAX(even, odd);
    else if (has_even || has_odd)
        reader->wrap_count = has_even ? even : odd;
    return reader->wrap_count > reader->first_wrap_count;
}

static bool next_subbuffer_was_overwritten(const struct buffer_reader *reader)
{
    struct subbuffer_view subbuffer;
    uint32_t wrap_count;

    return !read_subbuffer_header(reader, reader->wrap_count, &subbuffer, &wrap_count) &&
           (subbuffer.slots->word != 0 || subbuffer.slots->data != 0 || (reader->wrap_count > 1));
}

static void read_the_rest(struct buffer_reader *reader, struct decoder *decoder)
{
    if (!reader->is_ending) {
        if (reader->streaming)
            serve_save_request(reader, decoder);
        else
            decoder->interval.track_is_cut = find_start_of_ring(reader);
        reader->is_ending = !is_blocked(reader);
        reader->subbuffers_left = 2;
    }
    while (reader->is_ending && reader->subbuffers_left > 0) {
        if (!open_subbuffer_in_use(reader)) {
            decoder->damaged_slots += next_subbuffer_was_overwritten(reader);
            reader->subbuffers_left = 0;
            return;
        }
        /* A thread that outlives exit() may write on, and open the next sub-buffer. */
        const bool is_last = !has_opened(reader, reader->wrap_count + 1);
        read_subbuffer(reader, decoder, SUBBUFFER_ABANDONED);
        if (is_blocked(reader))
            return;
        if (is_last && reader->subbuffers_left > 1)
            decoder->damaged_slots += next_subbuffer_was_overwritten(reader);
        reader->subbuffers_left = is_last ? 0 : reader->subbuffers_left - 1;
    }
}

enum reach { REACH_SAVED, REACH_WRITTEN, REACH_END };

/* A drain stops at a fiber that comes from another buffer, until that buffer has been drained as
 * far as the suspension. The suspension was written first, so only damage can make a cycle. */
struct drain {
    struct buffer_reader *reader;
    enum reach reach;
    uint64_t goal;             /* the token that it was started for, or 0 */
    const struct drain *outer; /* the drain that awaits that token */
    uint64_t began;            /* ticks */
    uint64_t awaited;
    struct buffer_reader *source; /* of `awaited`; NULL if no buffer has it */
};

static bool has_gone_far_enough(const struct drain *drain)
{
    const struct decoder_checkpoint *checkpoint = &drain->reader->checkpoint;

    if (drain->goal)
        return checkpoint->thread.last_token &&
               (int32_t)(checkpoint->thread.last_token - drain->goal) >= 0;
    return drain->reach != REACH_END && checkpoint->latest_ticks > drain->began;
}

static struct buffer_reader *source_of(struct process_state *process, uint64_t token)
{
    LOCKED(&process->sequencer.lock);

    for (guint i = 0; i < process->readers->len; i++) {
        struct buffer_reader *reader = process->readers->pdata[i];
        if (stack_token(reader->id, (uint32_t)token) == token)
            return reader;
    }
    return NULL;
}

/* True if it has stopped to await another buffer. No drain holds two readers' locks. */
static bool drain_until_blocked(struct drain *drain)
{
    struct buffer_reader *reader = drain->reader;
    LOCKED(&reader->lock);
    const bool to_end = drain->reach == REACH_END || reader->is_ending;
    struct decoder decoder;
    bool caught_up = false;

    if (!drain->goal && atomic_exchange(&reader->wants_everything, false))
        drain->reach = MAX(drain->reach, REACH_WRITTEN);
    if (!reader->process || (reader->streaming ? reader->is_copy : !to_end) ||
        (drain->goal && has_gone_far_enough(drain)))
        return false;
    const uint64_t now = timebase_ticks_now(recording_timebase(reader->process->recording));
    drain->began = drain->began ? drain->began : now;
    reader->checkpoint.thread.due_token = drain->awaited;
    reader->checkpoint.thread.request_ns += atomic_exchange(&reader->buffer->request_ns, 0);
    decoder_begin(&decoder, reader->process, &reader->checkpoint);
    if (to_end) {
        read_the_rest(reader, &decoder);
    } else {
        serve_save_request(reader, &decoder);
        caught_up = drain->reach == REACH_WRITTEN && read_subbuffer_in_use(reader, &decoder);
    }
    /* A ring is read only when it is too late to mute, perhaps by a snapshot's copy of us. */
    if (reader->streaming)
        muting_update(recording_filters(decoder.recording)->muting, decoder.stack.shard,
                      calls_probe_ns(decoder.recording), WHOLE_RUN);
    decoder_end(&decoder, &reader->checkpoint);
    if (!to_end)
        actions_follow_muting(reader->process->actions);
    pass_to_sequencer(reader, caught_up ? now : reader->checkpoint.latest_ticks);
    if (!is_blocked(reader) || has_gone_far_enough(drain))
        return false;
    drain->awaited = reader->checkpoint.thread.awaited_token;
    drain->source = source_of(reader->process, drain->awaited);
    return true;
}

static void drain_in_order(struct drain *drain)
{
    for (const struct drain *outer = drain->outer; outer; outer = outer->outer)
        if (outer->reader == drain->reader)
            return;
    while (drain_until_blocked(drain))
        if (drain->source)
            drain_in_order(&(struct drain){drain->source, MAX(drain->reach, REACH_WRITTEN),
                                           drain->awaited, drain});
}

void buffer_reader_drain(struct buffer_reader *reader, bool everything)
{
    drain_in_order(&(struct drain){reader, everything ? REACH_WRITTEN : REACH_SAVED});
}

static void count_dropped(struct buffer_reader *reader, struct decoder *decoder)
{
    const struct settings *settings = recording_settings(decoder->recording);
    const uint64_t events = reader->buffer->dropped_events, calls = reader->buffer->dropped_calls;

    if (events == 0)
        return;
    if (calls > events || (settings->mode != MODE_ONESHOT && settings->overflow != OVERFLOW_DROP)) {
        decoder->damaged_slots++;
        return;
    }
    calls_add_dropped(decoder->recording, calls);
    reader->process->info->overflowed = true;
    if (settings->mode == MODE_ONESHOT)
        recording_mark_partial(decoder->recording);
    recording_note(decoder->recording,
                   settings->mode == MODE_ONESHOT
                       ? PROFILE_EVENTS_LOST "dropped: a oneshot buffer was full (raise BUFFER)"
                       : PROFILE_EVENTS_LOST "dropped: the manager fell behind (OVERFLOW=drop)",
                   events);
}

/* Returns the time at which the open slices are to end, so that they hold the event. */
static uint64_t add_exit_reason(struct decoder *decoder, uint64_t time, const char *exit_reason)
{
    struct track *track = decoder->stack.track;

    time = next_time(track->time, time);
    struct timeline_event *event =
        timeline_event_new(track, &(struct fxt_record){
                                      .kind = FXT_EVENT,
                                      .time = time,
                                      .category = fxt_string(CATEGORY_NAMES[CATEGORY_THREAD]),
                                      .name = fxt_string(g_intern_string(exit_reason)),
                                  });
    recording_keep_event(decoder->recording, QUOTA_THREADS, event, INT64_MAX - time);
    return time + 1;
}

void buffer_reader_save_if_idle(struct buffer_reader *reader, const struct thread_config *config)
{
    struct idle_thread *idle =
        reader->is_copy ? NULL : idle_thread_capture(reader->buffer, reader->process, config);

    if (!idle)
        return;
    /* A buffer that is read only at the end needs one for each interval. */
    if (!g_queue_is_empty(&reader->idle) &&
        idle_thread_interval(reader->idle.tail->data) == config->interval)
        g_free(g_queue_pop_tail(&reader->idle));
    g_queue_push_tail(&reader->idle, idle);
}

GPtrArray *buffer_reader_idle_functions(const struct buffer_reader *reader)
{
    const struct idle_thread *idle = reader->idle.tail ? reader->idle.tail->data : NULL;

    return idle && reader->streaming &&
                   idle_thread_interval(idle) > reader->checkpoint.interval.number
               ? idle_thread_functions(idle, reader->process)
               : NULL;
}

static void dispatch_idle_context(struct buffer_reader *reader, struct decoder *decoder)
{
    for (struct idle_thread *idle; (idle = g_queue_pop_head(&reader->idle)); g_free(idle))
        idle_thread_dispatch(idle, decoder);
}

static void read_latest_name(const struct buffer_reader *reader)
{
    const struct thread_buffer *buffer = reader->buffer;
    const uint32_t tid = buffer->writer.tid, serial = buffer->writer.thread_serial;
    char name[THREAD_NAME_BYTES];

    if (renames_read(&buffer->renames, tid, name))
        process_threads_rename(reader->process->threads, tid, serial, name);
}

/* An event that was being written as the session stopped would lack its callers. */
static void skip_until_next_interval(struct buffer_reader *reader)
{
    reader->checkpoint.interval.least = recording_intervals(reader->process->recording)->latest + 1;
    reader->checkpoint.interval.is_skipped = true;
}

void buffer_reader_end_interval(struct buffer_reader *reader)
{
    buffer_reader_drain(reader, true);
    LOCKED(&reader->lock);
    struct decoder decoder;

    if (!reader->streaming)
        return;
    read_latest_name(reader);
    decoder_begin(&decoder, reader->process, &reader->checkpoint);
    dispatch_idle_context(reader, &decoder);
    if (decoder.stack.track)
        end_open_slices(&decoder, INTERVAL_GOES_ON);
    decoder_end(&decoder, &reader->checkpoint);
    pass_to_sequencer(reader, timebase_ticks_now(recording_timebase(decoder.recording)));
    skip_until_next_interval(reader);
}

void buffer_reader_reset(struct buffer_reader *reader)
{
    LOCKED(&reader->lock);
    struct decoder decoder;

    decoder_begin(&decoder, reader->process, &reader->checkpoint);
    end_attached_track(&decoder, 0);
    decoder_end(&decoder, &reader->checkpoint);
    pass_to_sequencer(reader, timebase_ticks_now(recording_timebase(decoder.recording)));
    decoder_checkpoint_clear(&reader->checkpoint);
    skip_until_next_interval(reader);
    g_queue_clear_full(&reader->idle, g_free);
    reader->first_wrap_count = buffer_progress(reader->buffer, reader->subbuffer_slots).wrap_count;
    reader->buffer->dropped_events = reader->buffer->dropped_calls = 0;
}

void buffer_reader_abandon(struct buffer_reader *reader)
{
    LOCKED(&reader->lock);

    g_queue_clear_full(&reader->idle, g_free);
    reader->process = NULL;
}

static bool was_recording_at(const struct decoder *decoder, uint64_t time)
{
    return time <
           intervals_find(recording_intervals(decoder->recording), decoder->interval.number)->stop;
}

void buffer_reader_finish(struct buffer_reader *reader, uint64_t time, const char *exit_reason)
{
    drain_in_order(&(struct drain){reader, REACH_END});
    LOCKED(&reader->lock);
    struct decoder decoder;

    decoder_begin(&decoder, reader->process, &reader->checkpoint);
    read_latest_name(reader);
    count_dropped(reader, &decoder);
    /* What became of the calls that a full oneshot buffer left open is not known. */
    if (recording_settings(decoder.recording)->mode == MODE_ONESHOT &&
        reader->buffer->dropped_events > 0)
        time = 0;
    else
        dispatch_idle_context(reader, &decoder);
    g_queue_clear_full(&reader->idle, g_free);
    if (exit_reason && decoder.stack.track && time > 0 && was_recording_at(&decoder, time))
        time = add_exit_reason(&decoder, time, exit_reason);
    end_attached_track(&decoder, time);
    decoder_end(&decoder, &reader->checkpoint);
    pass_to_sequencer(reader, UINT64_MAX);
    decoder_checkpoint_clear(&reader->checkpoint);
    reader->process = NULL;
}

void buffer_reader_before_snapshot(struct buffer_reader *reader)
{
    reader->copy = reader->streaming
                       ? g_memdup2(reader->buffer, offsetof(struct thread_buffer, shadow))
                       : ring_copy(reader->buffer, reader->subbuffer_slots);
}

void buffer_reader_after_snapshot(struct buffer_reader *reader, bool in_copy)
{
    reader->is_copy = in_copy;
    if (in_copy)
        reader->buffer = reader->copy;
    else
        g_clear_pointer(&reader->copy, g_free);
}
