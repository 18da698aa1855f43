/* The manager's end of a buffer: which sub-buffer to read, how far, and the FIFO replies. A reader
 * outlives its buffer and is used again, so a worker may always lock one and see what it holds. */
#ifndef MANAGER_DRAIN_BUFFER_READER_H
#define MANAGER_DRAIN_BUFFER_READER_H

#include "manager/drain/decoder.h"

struct buffer_reader {
    GMutex lock;
    struct control *control;
    uint32_t id;
    struct thread_buffer *buffer;
    uint32_t subbuffer_slots;
    atomic_bool wants_everything;   /* the next drain is to read the sub-buffer in use as well */
    _Atomic uint64_t drained_until; /* ticks */
    uint32_t sampled_wrap_count;    /* the main thread's; see ring_sampler.h */

    /* Under the lock. */
    struct provider *provider; /* NULL when there is nothing more to read */
    bool streaming;
    struct subbuffer_view subbuffer; /* no slots: between sub-buffers */
    uint32_t wrap_count;             /* of that sub-buffer, or of the next */
    uint32_t first_wrap_count;       /* sub-buffers before it are forgotten */
    bool has_saved;
    uint32_t saved_wrap_count;
    bool is_ending;           /* every drain reads all that is left */
    unsigned subbuffers_left; /* of that */
    struct decoder_memory memory;
    struct idle_thread *idle;   /* see buffer_reader_save_if_idle */
    struct thread_buffer *copy; /* for a snapshot */
    bool is_copy;
};

/* Starts reading a zeroed buffer for the provider, and gives the buffer its configuration. */
void buffer_reader_open(struct buffer_reader *reader, struct provider *provider,
                        struct thread_buffer *buffer);

/* Saves the sub-buffer that the provider has asked about, and with `everything`, also reads as much
 * of the one in use as is written. It drains other buffers too, as far as it needs to for fibers
 * that came from their threads. Circular and oneshot buffers are left alone until they end. */
void buffer_reader_drain(struct buffer_reader *reader, bool everything);

/* Has a worker do buffer_reader_drain(reader, true) soon. */
void buffer_reader_request_drain(struct buffer_reader *reader);

/* Reads all that is left, and ends the thread's open calls at `time`. The buffer is not touched
 * again. The last event on its track is `exit_reason`, if that is not NULL. */
void buffer_reader_finish(struct buffer_reader *reader, uint64_t time, const char *exit_reason);

/* Around the fork of a snapshot, with the workers paused. The copy must leave the real buffer
 * alone, so a streaming buffer is drained beforehand and a ring is copied. */
void buffer_reader_before_snapshot(struct buffer_reader *reader);
void buffer_reader_after_snapshot(struct buffer_reader *reader, bool in_copy);

/* If the thread has met no hook since the interval began, notes the calls that it is in, to be
 * recorded as open for all of the interval. Call it before the thread is told to stop. */
void buffer_reader_save_if_idle(struct buffer_reader *reader);

/* After a stop: records a streaming buffer's part of the interval, and ends its open calls. */
void buffer_reader_end_interval(struct buffer_reader *reader);

/* Between intervals: lets go of all that it has recorded, and passes over what the buffer holds. */
void buffer_reader_reset(struct buffer_reader *reader);

/* In place of buffer_reader_finish, for a ring that nobody will read. */
void buffer_reader_abandon(struct buffer_reader *reader);

/* Tells the thread to look at its provider's configuration again. */
void buffer_reader_send_config(struct buffer_reader *reader, const struct thread_config *config);

#endif
