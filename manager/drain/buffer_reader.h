/* The manager's end of a lane: which half to read, how far, and the FIFO replies. A stream outlives
 * its lane and is used again, so a worker may always lock one and see what it holds. */
#ifndef MANAGER_STREAM_H
#define MANAGER_STREAM_H

#include "manager/drain/decoder.h"

struct stream {
    GMutex lock;
    struct control *control;
    uint32_t id;
    struct lane *lane;
    uint32_t half_slots;
    atomic_bool wants_everything;   /* the next drain is to read the half in use as well */
    _Atomic uint64_t drained_until; /* ticks */
    uint32_t sampled_wrap_count;    /* the main thread's; see ring_sampler.h */

    /* Under the lock. */
    struct provider *provider; /* NULL when there is nothing more to read */
    bool streaming;
    struct half_view half;     /* no slots: between halves */
    uint32_t wrap_count;       /* of that half, or of the next */
    uint32_t first_wrap_count; /* halves before it are forgotten */
    bool has_saved;
    uint32_t saved_wrap_count;
    bool is_ending;       /* every drain reads all that is left */
    unsigned halves_left; /* of that */
    struct decoder_memory memory;
    struct idle_thread *idle; /* see stream_note_if_idle */
    struct lane *copy;        /* for a snapshot */
    bool is_copy;
};

/* Starts reading a zeroed lane for the provider, and gives the lane its orders. */
void stream_open(struct stream *stream, struct provider *provider, struct lane *lane);

/* Saves the half that the provider has asked about, and with `everything`, also reads as much of
 * the one in use as is written. It drains other lanes too, as far as it needs to for fibers that
 * came from their threads. Circular and oneshot lanes are left alone until they end. */
void stream_drain(struct stream *stream, bool everything);

/* Has a worker do stream_drain(stream, true) soon. */
void stream_nudge(struct stream *stream);

/* Reads all that is left, and ends the thread's open calls at `time`. The lane is not touched
 * again. The last event on its track is `farewell`, if that is not NULL. */
void stream_finish(struct stream *stream, uint64_t time, const char *farewell);

/* Around the fork of a snapshot, with the workers paused. The copy must leave the real lane alone,
 * so a streaming lane is drained beforehand and a ring is copied. */
void stream_prepare_snapshot(struct stream *stream);
void stream_settle_snapshot(struct stream *stream, bool in_copy);

/* If the thread has met no hook since the period began, notes the calls that it is in, to be
 * recorded as open for all of the period. Call it before the thread is told to stop. */
void stream_note_if_idle(struct stream *stream);

/* After a stop: records a streaming lane's part of the period, and ends its open calls. */
void stream_end_period(struct stream *stream);

/* Between periods: lets go of all that it has recorded, and passes over what the lane holds. */
void stream_forget(struct stream *stream);

/* In place of stream_finish, for a ring that nobody will read. */
void stream_abandon(struct stream *stream);

/* Tells the thread to look at its provider's orders again. */
void stream_give_orders(struct stream *stream, const struct orders *orders);

#endif
