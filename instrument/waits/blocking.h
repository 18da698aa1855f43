/* The blocking calls that a thread is inside. Each is closed however the thread leaves it:
 *
 *     struct buffer_writer *writer = ...;
 *     const unsigned level = blocking_enter(writer, NULL);
 *     writer_write(writer, EVENT_IO, ...);
 *     WATCH_FOR_UNWINDING();
 *     result = REAL(read)(...);
 *     blocking_leave(level, result);
 */
#ifndef INSTRUMENT_WAITS_BLOCKING_H
#define INSTRUMENT_WAITS_BLOCKING_H

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/waits/waiters.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"
#include "protocol/waits/blocking.h"

extern INTERNAL _Thread_local struct blocking_calls {
    unsigned count;
    unsigned hiding_count; /* `count` within the call that hides its inner waits, or 0 */
    uint32_t serial;       /* of the outermost */
    const volatile void *objects[BLOCKING_LEVELS];
} blocking_calls;

/* Returns the writer for a blocking call of the category, or NULL if it is not to be recorded. */
static ALWAYS_INLINE struct buffer_writer *blocking_writer(enum category category)
{
    ensure_relocated();
    if (guard_is_held || blocking_calls.count == BLOCKING_LEVELS ||
        (blocking_calls.hiding_count && category == CATEGORY_LOCK))
        return NULL;
    struct buffer_writer *writer = writer_for(category);

    if (writer && blocking_calls.count == 0) {
        end_hidden_calls_if_any(writer);
        entry_checks_before_event(writer);
    }
    return writer;
}

/* Opens a blocking call and returns its level. Until blocking_leave, the thread counts as waiting
 * for `object`, unless that is NULL. */
static ALWAYS_INLINE unsigned blocking_enter(struct buffer_writer *writer,
                                             const volatile void *object)
{
    const unsigned level = blocking_calls.count++;

    /* The level is claimed before it is filled, or a signal handler's call would overwrite it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (object)
        waiters_add(object);
    blocking_calls.objects[level] = object;
    if (level == 0)
        atomic_store_explicit(&writer->buffer->blocking_call,
                              (uint64_t)writer->config.interval << 32 | ++blocking_calls.serial,
                              memory_order_relaxed);
    return level;
}

/* Until the call at that level ends, the waits of the category "lock" inside it are not recorded.
 * They are the way in which a library implements it. */
void blocking_hide_inner_waits(unsigned level);

/* Writes EVENT_UNBLOCK, unless the call has been abandoned. Keeps errno. */
void blocking_leave(unsigned level, int64_t result);

static ALWAYS_INLINE void blocking_leave_in_line(unsigned level, int64_t result)
{
    if (level >= blocking_calls.count)
        return;
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);
    const volatile void *object = blocking_calls.objects[level];

    /* The stamp must come after that of the release which ended the wait. */
    if (object)
        ticks_fence();
    if (writer) {
        writer_write_quickly(writer, EVENT_UNBLOCK, unblock_value(level, result), NULL, 0);
        if (level == 0)
            atomic_store_explicit(&writer->buffer->blocking_call, 0, memory_order_relaxed);
    }
    blocking_calls.objects[level] = NULL;
    if (level < blocking_calls.hiding_count)
        blocking_calls.hiding_count = 0;
    if (object)
        waiters_remove(object);
    atomic_signal_fence(memory_order_seq_cst);
    blocking_calls.count = level;
}

/* Closes every open call as abandoned. Call it before a jump, which can only come from a signal
 * handler while a call is open. */
void blocking_abandon_all(void);

/* Makes a cancellation or an exception that unwinds the current function abandon the innermost
 * blocking call. It sets the frame's personality routine, since a cleanup attribute would link
 * every program with libgcc_s. The encoding 0x1b is a signed 32-bit offset. */
#define WATCH_FOR_UNWINDING() __asm__ volatile(".cfi_personality 0x1b, blocking_personality")

#endif
