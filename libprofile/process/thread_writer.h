/* The calling thread's writer. A hook other than the function hooks looks like this:
 *
 *     struct buffer_writer *writer = writer_for(CATEGORY_IO);
 *     if (writer)
 *         writer_write(writer, EVENT_..., value, &payload, sizeof payload);
 *
 * Ask for the writer again after any call that may block or fork. A writer may be used only by the
 * thread that asked for it. All of this is safe in a signal handler, and keeps errno. */
#ifndef LIBPROFILE_PROCESS_THREAD_WRITER_H
#define LIBPROFILE_PROCESS_THREAD_WRITER_H

#include "libprofile/buffer/pending_event.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/relocation.h"

/* Never NULL: a thread that has no writer points at one without a buffer. */
extern INTERNAL _Thread_local struct buffer_writer *this_writer;

/* Returns the calling thread's writer, with a buffer and the latest configuration, or NULL if the
 * thread is not traced. */
struct buffer_writer *writer_prepare(void);

/* As writer_prepare, but also NULL unless the category is being recorded. */
static inline struct buffer_writer *writer_for(enum category category)
{
    ensure_writer_is_readable();
    struct buffer_writer *writer = this_writer;

    if (UNLIKELY(!writer_is_ready(writer)) && !(writer = writer_prepare()))
        return NULL;
    return writer->config.categories & category_bit(category) ? writer : NULL;
}

/* Writes an event stamped now, with at most MAX_PAYLOAD_BYTES of payload. When the buffer is full
 * it waits for the manager, or drops the event and counts it, as the configuration says. */
void writer_write(struct buffer_writer *writer, enum event_kind kind, uint64_t value,
                  const void *payload, size_t size);

/* The same for a frequent event, whose size is a constant. It is written in line if there is room.
 */
static ALWAYS_INLINE void writer_write_quickly(struct buffer_writer *writer, enum event_kind kind,
                                               uint64_t value, const void *payload, size_t size)
{
    const uint64_t word = slot_word(kind, value);

    if (UNLIKELY(size ? !pending_event_try_write(
                            writer, &(struct pending_event){ticks_now(), word, payload, size})
                      : !writer_try_write(writer, writer->buffer, ticks_now(), word)))
        writer_write(writer, kind, value, payload, size);
}

/* The same for a payload of `size` bytes, a constant, and a backtrace. That is usually a number. */
static ALWAYS_INLINE void writer_write_with_stack(struct buffer_writer *writer,
                                                  enum event_kind kind, uint64_t value,
                                                  const void *payload, size_t size,
                                                  size_t stack_size)
{
    if (LIKELY(stack_size == sizeof(stack_number)))
        writer_write_quickly(writer, kind, value, payload, size + sizeof(stack_number));
    else
        writer_write(writer, kind, value, payload, size + stack_size);
}

/* Ends the calls above `depth`, in the trace and on the shadow stack. It ignores triggers, so hooks
 * use shadow_jump_to (libprofile/stacks/skipped_calls.h). */
void writer_write_jump(struct buffer_writer *writer, uint32_t depth);

/* Call this before a jump or an exit that may leave a signal handler. The hook that the signal
 * interrupted will never resume, so this completes its event, and releases the re-entry guard and
 * its scratch block. */
void writer_abandon_interrupted_event(void);

#endif
