/* A signal handler may fill the sub-buffer in which the hook that it interrupted has reserved a
 * slot. It cannot wait for that hook, so it writes the hook's event itself and hands over a
 * sub-buffer without a hole. The hook will still make its own store when it resumes. Until then
 * that sub-buffer is busy, and the thread uses only the other one, skipping a wrap count each
 * time. */
#include "libprofile/buffer/subbuffers.h"

#include <sys/prctl.h>

#include "libprofile/buffer/open_spans.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/ipc/link.h"
#include "libprofile/ipc/traced_process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/sys/signals.h"
#include "protocol/settings.h"

/* A thread that fills a sub-buffer within FAST_FILL_MS gets a larger one next, so that only busy
 * threads use much memory. */
enum { FIRST_CAPACITY = 2048, GROWTH = 4, FAST_FILL_MS = 20 };

static void (*_Atomic on_buffer_switch)(struct buffer_writer *writer);

void subbuffers_on_switch(void (*callback)(struct buffer_writer *writer))
{
    on_buffer_switch = callback;
}

static uint64_t cursor_of(const struct buffer_writer *writer)
{
    return __atomic_load_n(&writer->cursor, __ATOMIC_RELAXED);
}

static struct slot *current_subbuffer(const struct buffer_writer *writer)
{
    return &writer->buffer
                ->slots[subbuffer_start(writer->subbuffer.slots, writer->subbuffer.wrap_count)];
}

/* Finds the last run of slots that belong to no committed event. Returns false if there is none
 * that could hold `size` slots. */
static bool find_hole(const struct buffer_writer *writer, size_t size, size_t *hole)
{
    const struct slot *subbuffer = current_subbuffer(writer);
    const uint8_t generation = writer->subbuffer.generations[writer->subbuffer.wrap_count & 1];
    const uint64_t cursor = cursor_of(writer);
    const size_t used = cursor_has_room(cursor)
                            ? (size_t)(cursor_slot(writer->buffer, cursor) - subbuffer)
                            : writer->subbuffer.capacity;
    size_t start = 0, end = 0;
    bool in_payload = false;

    for (size_t i = 1; i < used; i++) {
        uint64_t word = atomic_load_explicit(&subbuffer[i].word, memory_order_relaxed);
        if (slot_generation(word) == generation && slot_kind(word) &&
            (in_payload || !slot_is_payload(word))) {
            in_payload = slot_kind(word) >= EVENT_PAYLOAD;
            continue;
        }
        start = end == i ? start : i;
        end = i + 1;
        in_payload = false;
    }
    *hole = start;
    return start > 0 && (end - start >= size || end == writer->subbuffer.capacity);
}

bool subbuffers_finish_interrupted_event(struct buffer_writer *writer)
{
    const uint64_t in_flight = writer->in_flight;
    const struct pending_event plain = {.word = in_flight};
    const struct pending_event *event =
        slot_kind(in_flight) ? &plain : (const struct pending_event *)in_flight;
    size_t hole;

    if (!find_hole(writer, pending_event_slots(event), &hole))
        return false;
    pending_event_commit(event, current_subbuffer(writer) + hole,
                         (uint64_t)writer->subbuffer.generations[writer->subbuffer.wrap_count & 1]
                             << SLOT_GENERATION_SHIFT);
    return true;
}

/* serve_save_request (manager/drain/buffer_reader.c) receives the request, and sends the reply that
 * answers_request looks for. */
static void request_save(struct buffer_writer *writer)
{
    fifo_send(&writer->buffer->to_manager, (struct fifo_packet){
                                               .request = FIFO_SAVE_BUFFER,
                                               .data32 = writer->subbuffer.awaited_wrap_count,
                                           });
    link_announce_buffer(writer->buffer_id);
}

static bool answers_request(const struct buffer_writer *writer, struct fifo_packet reply)
{
    return !writer->subbuffer.awaits_save || (reply.request == FIFO_BUFFER_SAVED &&
                                              reply.data32 == writer->subbuffer.awaited_wrap_count);
}

static bool last_subbuffer_is_saved(const struct buffer_writer *writer)
{
    return answers_request(writer, fifo_latest(&writer->buffer->to_provider));
}

static bool await_save(struct buffer_writer *writer)
{
    struct fifo_cell *replies = &writer->buffer->to_provider;
    struct wait_deadline deadline = {0};

    for (struct fifo_packet reply; !answers_request(writer, reply = fifo_latest(replies));) {
        if (!traced_process_is_live(writer->process) || writer->link_number != link_number() ||
            !link_wait(&deadline, fifo_doorbell(replies), reply.data32))
            return false;
        /* A heartbeat has passed. Ask again, in case the program overwrote the request or its
         * reply. */
        if (!deadline.next_beat) {
            uint64_t mask = signals_block();
            request_save(writer);
            signals_restore(mask);
        }
    }
    return true;
}

static uint32_t next_capacity(const struct buffer_writer *writer, uint64_t now)
{
    uint32_t capacity = writer->subbuffer.capacity;

    if (writer->config.mode != MODE_STREAMING || writer->config.overflow != OVERFLOW_WAIT)
        return writer->subbuffer.slots;
    if (capacity == 0)
        capacity = FIRST_CAPACITY;
    else if (now - writer->subbuffer.opened_at < FAST_FILL_MS * NS_PER_MS)
        capacity *= GROWTH;
    return capacity < writer->subbuffer.slots ? capacity : writer->subbuffer.slots;
}

static void open_subbuffer(struct buffer_writer *writer, uint32_t wrap_count)
{
    uint64_t now = monotonic_now();
    uint64_t capacity = writer->subbuffer.capacity = next_capacity(writer, now);
    uint64_t generation = ++writer->subbuffer.generations[wrap_count & 1];

    writer->subbuffer.wrap_count = wrap_count;
    writer->subbuffer.opened_at = now;
    struct slot *first = current_subbuffer(writer);
    /* The wrap count is stored last, since with the old generation it would make stale events look
     * new. Both releases pair with the loads in read_subbuffer_header
     * (manager/drain/buffer_reader.c). The fence puts the header before the events that overwrite
     * old ones, and pairs with the fence in ring_copy (manager/shm/ring_buffer.c). */
    atomic_store_explicit(
        &first->word, slot_word(EVENT_SUBBUFFER, capacity) | generation << SLOT_GENERATION_SHIFT,
        memory_order_release);
    atomic_store_explicit(&first->data, wrap_count, memory_order_release);
    atomic_thread_fence(memory_order_release);
    writer->cursor = (1 - capacity) << CURSOR_USED_SHIFT | generation << CURSOR_GENERATION_SHIFT |
                     (uint64_t)((char *)(first + 1) - (char *)writer->buffer);
    writer->needs_context |= writer->config.mode == MODE_CIRCULAR;
}

static bool roll(struct buffer_writer *writer)
{
    const uint32_t full = writer->subbuffer.wrap_count;
    const bool streaming = writer->config.mode == MODE_STREAMING;

    if (writer->subbuffer.capacity == 0) {
        open_subbuffer(writer, 0);
        return true;
    }
    if (streaming && !await_save(writer))
        return false;
    if (!writer->in_flight) {
        writer->subbuffer.has_busy = false;
    } else if (subbuffers_finish_interrupted_event(writer)) {
        writer->subbuffer.has_busy = true;
        writer->subbuffer.busy = full & 1;
    }
    bool skips = writer->subbuffer.has_busy && writer->subbuffer.busy != (full & 1);
    if (streaming) {
        writer->subbuffer.awaits_save = true;
        writer->subbuffer.awaited_wrap_count = full;
        request_save(writer);
        if (skips && !await_save(writer))
            return false;
    }
    atomic_fetch_add_explicit(&writer->buffer->slots_filled, writer->subbuffer.capacity,
                              memory_order_relaxed);
    open_subbuffer(writer, full + 1 + skips);
    return true;
}

static void write_context(struct buffer_writer *writer)
{
    uint32_t depth = filter_shown_depth(
        &writer->filter, atomic_load_explicit(&writer->buffer->depth, memory_order_relaxed));
    size_t frames = depth < MAX_CONTEXT_FRAMES ? depth : MAX_CONTEXT_FRAMES;

    /* The name is read each time, since a circular buffer may overwrite the last context that had
     * it. */
    KERNEL(prctl, PR_GET_NAME, writer->context.name);
    for (size_t i = 0; i < frames; i++)
        writer->context.functions[i] = writer->buffer->shadow[i].function;
    struct pending_event event = {
        ticks_now(), slot_word(EVENT_CONTEXT, depth), (const char *)&writer->context,
        offsetof(struct context_payload, functions) + frames * sizeof(uint64_t)};
    writer->dictionary++;
    writer->needs_context = !pending_event_try_write(writer, &event) || !spans_try_write(writer) ||
                            (writer->has_arguments && !open_arguments_try_write(writer));
    writer->context.follows_drop &= writer->needs_context;
}

static bool must_drop(const struct buffer_writer *writer)
{
    if (writer->config.mode == MODE_ONESHOT)
        return writer->subbuffer.wrap_count > writer->subbuffer.first_wrap_count;
    if (writer->config.mode == MODE_CIRCULAR)
        return writer->config.overflow == OVERFLOW_DROP && link_rings_are_frozen();
    return writer->config.mode == MODE_STREAMING && writer->config.overflow == OVERFLOW_DROP &&
           !last_subbuffer_is_saved(writer);
}

void subbuffers_reset(struct buffer_writer *writer)
{
    if (writer->config.mode != MODE_ONESHOT || writer->subbuffer.capacity == 0)
        return;
    writer->subbuffer.first_wrap_count = writer->subbuffer.wrap_count + 1;
    writer->cursor = 0;
}

static bool await_other_subbuffer(struct buffer_writer *writer)
{
    return writer->config.mode == MODE_CIRCULAR ? link_await_thaw() : await_save(writer);
}

struct room_request {
    struct buffer_writer *writer;
    uint64_t began;
};

static void roll_if_full(void *argument)
{
    const struct room_request *request = argument;
    struct buffer_writer *writer = request->writer;
    const bool rolled = !cursor_has_room(cursor_of(writer)) && !must_drop(writer) && roll(writer);

    if (writer->needs_context)
        write_context(writer);
    if (rolled && on_buffer_switch)
        on_buffer_switch(writer);
    if (rolled && writer->subbuffer.wrap_count > 0) {
        uint64_t now = ticks_now();
        writer_try_write(writer, writer->buffer, now, slot_word(EVENT_STALL, now - request->began));
    }
}

bool subbuffers_make_room(struct buffer_writer *writer)
{
    struct room_request request = {writer, ticks_after_now()};
    uint64_t cursor = cursor_of(writer);

    if (!cursor_has_room(cursor)) {
        /* Each failed reservation moves the cursor on; left alone, it would wrap around. */
        __atomic_compare_exchange_n(&writer->cursor, &cursor, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        /* Any long wait happens here, before the program's signals are blocked. */
        if (must_drop(writer) || !await_other_subbuffer(writer))
            return false;
    }
    side_stack_run(roll_if_full, &request);
    return true;
}
