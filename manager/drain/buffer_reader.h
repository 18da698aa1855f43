/* The manager's end of a thread's buffer. It decides which sub-buffer to read and how far, and it
 * sends the FIFO replies. A reader outlives its buffer and is used again for another, so a worker
 * may always lock one, however stale its reason for doing so. */
#ifndef MANAGER_DRAIN_BUFFER_READER_H
#define MANAGER_DRAIN_BUFFER_READER_H

#include "manager/state/process_state.h"

struct buffer_reader;

/* These two are safe on any thread. */

/* Reads the sub-buffer that the thread has handed over. With `everything`, it also reads what has
 * been written in the other. If a fiber came from another thread, it first drains that thread's
 * buffer as far as it must. Circular and oneshot buffers are left alone until they end. */
void buffer_reader_drain(struct buffer_reader *reader, bool everything);

/* Has a worker call buffer_reader_drain(reader, true) soon. */
void buffer_reader_request_drain(struct buffer_reader *reader);

/* The rest is for the main thread. */

/* `id` is the reader's bit in the control area. */
struct buffer_reader *buffer_reader_new(struct control *control, uint32_t id);
void buffer_reader_free(struct buffer_reader *reader);
uint32_t buffer_reader_id(const struct buffer_reader *reader);

/* The track that its thread is on, or NULL. The workers must be paused for as long as it is used.
 */
struct track *buffer_reader_track(const struct buffer_reader *reader);

/* Starts reading a zeroed buffer of the process. */
void buffer_reader_open(struct buffer_reader *reader, struct process_state *process,
                        struct thread_buffer *buffer, uint32_t subbuffer_slots);

/* Reads all that is left, and ends the thread's open calls at `time`. The buffer is not touched
 * again. If `exit_reason` is not NULL, it becomes the last event on the thread's track. */
void buffer_reader_finish(struct buffer_reader *reader, uint64_t time, const char *exit_reason);

/* In place of buffer_reader_finish, for a ring that nobody will read. */
void buffer_reader_abandon(struct buffer_reader *reader);

/* If the thread has run no hook since it was sent `config`, saves the calls that it is in; they are
 * recorded as open for the whole interval. Call it before the thread is told to stop. */
void buffer_reader_save_if_idle(struct buffer_reader *reader, const struct thread_config *config);

/* Returns a new array of the functions that it has saved, unless the thread has been read since, or
 * is read only at the end; then NULL. The workers must be paused. */
GPtrArray *buffer_reader_idle_functions(const struct buffer_reader *reader);

/* After a stop: reads a streaming buffer's part of the interval, and ends its open calls. */
void buffer_reader_end_interval(struct buffer_reader *reader);

/* Between intervals: drops all that it has read, and skips what the buffer still holds. */
void buffer_reader_reset(struct buffer_reader *reader);

/* These go around the fork of a snapshot, with the workers paused. The forked manager must leave
 * the real buffer alone, so it is given a copy. Drain a streaming buffer first: only a ring's
 * events are copied. */
void buffer_reader_before_snapshot(struct buffer_reader *reader);
void buffer_reader_after_snapshot(struct buffer_reader *reader, bool in_copy);

#endif
