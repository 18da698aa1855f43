/* An event that is yet to be committed to the buffer, and how one with a payload is written. */
#ifndef LIBPROFILE_BUFFER_PENDING_EVENT_H
#define LIBPROFILE_BUFFER_PENDING_EVENT_H

#include <string.h>

#include "libprofile/buffer/buffer_writer.h"

struct pending_event {
    uint64_t ticks;
    uint64_t word; /* without the generation */
    const char *payload;
    size_t size;
};

static inline size_t pending_event_slots(const struct pending_event *event)
{
    return 1 + (event->size + SLOT_PAYLOAD_BYTES - 1) / SLOT_PAYLOAD_BYTES;
}

/* A payload slot's bytes are simply its first fourteen, on these little-endian machines. */
static ALWAYS_INLINE void commit_piece(struct slot *slot, const char *bytes, size_t size,
                                       unsigned kind, uint64_t generation)
{
    uint64_t data = 0, rest = 0;

    if (size == SLOT_PAYLOAD_BYTES) {
        /* A load that spans two recent stores would have to wait for them. */
        uint32_t middle;
        uint16_t last;
        memcpy(&data, bytes, sizeof data);
        memcpy(&middle, bytes + sizeof data, sizeof middle);
        memcpy(&last, bytes + sizeof data + sizeof middle, sizeof last);
        rest = (uint64_t)last << 32 | middle;
    } else if (size >= sizeof data) {
        memcpy(&data, bytes, sizeof data);
        while (size > sizeof data)
            rest = rest << 8 | (uint8_t)bytes[--size];
    } else {
        while (size > 0)
            data = data << 8 | (uint8_t)bytes[--size];
    }
    slot_commit(slot, data, slot_word(kind, rest) | generation);
}

static ALWAYS_INLINE void pending_event_commit(const struct pending_event *event, struct slot *head,
                                               uint64_t generation)
{
    const char *bytes = event->payload;
    struct slot *slot = head + 1;
    size_t left = event->size;

    for (; left > SLOT_PAYLOAD_BYTES; left -= SLOT_PAYLOAD_BYTES, bytes += SLOT_PAYLOAD_BYTES)
        commit_piece(slot++, bytes, SLOT_PAYLOAD_BYTES, EVENT_PAYLOAD, generation);
    if (left > 0)
        commit_piece(slot, bytes, left, EVENT_PAYLOAD_END + (unsigned)left, generation);
    slot_commit(head, event->ticks,
                event->word | generation | slot_word(left ? EVENT_HAS_PAYLOAD : 0, 0));
}

/* As writer_try_write, for an event that may have a payload. */
static ALWAYS_INLINE bool pending_event_try_write(struct buffer_writer *writer,
                                                  const struct pending_event *event)
{
    uint64_t interrupted = writer->in_flight;
    /* The fence hides what `*event` holds from the compiler, but not what a copy does. */
    const struct pending_event known = *event;

    atomic_signal_fence(memory_order_seq_cst);
    writer->in_flight = (uint64_t)event;
    uint64_t cursor = writer_reserve(writer, pending_event_slots(&known));
    if (LIKELY(cursor_has_room(cursor))) {
        prefetch_ahead_for_write(cursor_slot(writer->buffer, cursor));
        pending_event_commit(&known, cursor_slot(writer->buffer, cursor),
                             cursor_generation(cursor));
    }
    atomic_signal_fence(memory_order_seq_cst);
    writer->in_flight = interrupted;
    return cursor_has_room(cursor);
}

#endif
