/* A thread's writer of events.
 *
 * Only its own thread writes through it, so the only race is with a signal handler on that thread.
 * An event is reserved with one instruction, which a signal cannot split, and then committed. A
 * handler that runs in between writes after the reserved slot. If it must hand the sub-buffer over,
 * it first completes the interrupted event, from `in_flight` (see subbuffers.c).
 *
 * Hooks get their writer from libprofile/process/thread_writer.h. Nothing here touches errno. */
#ifndef LIBPROFILE_BUFFER_BUFFER_WRITER_H
#define LIBPROFILE_BUFFER_BUFFER_WRITER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libprofile/arch/hot_path.h"
#include "libprofile/buffer/filter.h"
#include "libprofile/buffer/open_arguments.h"
#include "libprofile/buffer/unwind_cache.h"
#include "libprofile/buffer/unwound_calls.h"
#include "libprofile/sys/compiler.h"
#include "protocol/annotations.h"
#include "protocol/categories.h"
#include "protocol/layout.h"
#include "protocol/settings.h"
#include "protocol/ticks.h"

struct traced_process;

/* The cursor holds all that a reservation needs, so that one addition makes it:
 *
 *     slots used less the capacity : 24    generation : 8    byte offset in the buffer : 32
 *
 * It is negative while there is room. Zero, which is what a fork leaves, means full. */
enum { CURSOR_GENERATION_SHIFT = 32, CURSOR_USED_SHIFT = 40 };
#define CURSOR_STEP ((UINT64_C(1) << CURSOR_USED_SHIFT) + sizeof(struct slot))

/* A block of scratch.h holds a backtrace, or a message, and a few fields. */
enum { SCRATCH_BLOCKS = 4, SCRATCH_BYTES = 1088 };

enum { DESCRIPTOR_ENTRIES = 1 << 14 };

/* The position in the two sub-buffers. Only subbuffers.c changes it, once `slots` is set. */
struct subbuffer_rotation {
    uint32_t wrap_count;
    uint32_t first_wrap_count; /* the first since the session was last cleared */
    uint32_t slots;            /* the largest capacity that a sub-buffer can have */
    uint32_t capacity;         /* of the sub-buffer in use; 0 before the first is opened */
    uint8_t generations[2];
    uint64_t opened_at;
    bool awaits_save;
    uint32_t awaited_wrap_count;
    bool has_busy;
    uint32_t busy; /* the sub-buffer that an interrupted hook may still store into */
};

/* A writer's place in the pool (libprofile/process/writer_pool.c). Any thread may read it. */
struct writer_pool_entry {
    struct buffer_writer *next; /* constant once the writer is in the pool */
    _Atomic uint32_t owner;     /* a thread id, and a flag once that thread is ending */
};

/* It lies in memory that a fork zeroes, so that a child never writes into its parent's buffer. It
 * cannot be opaque, since the hooks inline their accesses to it. */
struct buffer_writer {
    /* Set when the writer is created. It is NULL if the thread has no buffer, or after a fork. It
     * comes first because every hook reads it. */
    struct thread_buffer *buffer;

    /* Only the owning thread and its signal handlers use these. */
    uint64_t cursor;
    /* The event being written: its word, or the address of its struct pending_event. */
    volatile uint64_t in_flight;
    uint32_t hook_mode;          /* what we last set the buffer's hook mode to */
    struct thread_config config; /* a private copy of the buffer's */
    bool needs_context;
    bool has_arguments; /* `arguments` is valid; its page stays untouched in most threads */
    struct filter filter;
    uint32_t entries_to_check; /* see instrument/calls/entry_checks.h */
    uint32_t timed_depth;      /* of the innermost call in `spans`; 0 if there is none */
    uint32_t suspensions;      /* how often a fiber has been suspended through this writer */
    uint32_t scratch_level;    /* how many blocks of `scratch` are taken */
    struct subbuffer_rotation subbuffer;
    struct context_payload context;
    struct open_spans spans;

    /* Set before the owning thread writes its first event, and read-only from then on. */
    const struct traced_process *process;
    uint32_t buffer_id;
    uint32_t link_number; /* of the session that the buffer is in; 0 for a detached writer */

    /* The only part that another thread may change. */
    struct writer_pool_entry pool;

    /* The owning thread's too. They come last, since they are large and need no clearing. */
    uint64_t scratch[SCRATCH_BLOCKS][SCRATCH_BYTES / sizeof(uint64_t)];
    struct unwound_calls unwound; /* valid while `entries_to_check` is not 0 */
    /* Events refer to stacks and descriptors that earlier ones have described. This changes
     * whenever the manager may have missed those. */
    uint32_t dictionary;
    struct unwind_cache unwind_cache;
    uint32_t named_descriptors[DESCRIPTOR_ENTRIES]; /* see instrument/io/targets.h */
    struct open_arguments arguments;
};

static ALWAYS_INLINE uint32_t hook_mode_of(struct thread_buffer *buffer)
{
    return atomic_load_explicit(&buffer->hook_mode, memory_order_relaxed);
}

/* Whether the writer has a buffer, and has applied the latest configuration. */
static ALWAYS_INLINE bool writer_is_ready(const struct buffer_writer *writer)
{
    return writer->buffer && hook_mode_of(writer->buffer) == writer->hook_mode;
}

/* Whether the manager may get later events without the earlier ones. */
static ALWAYS_INLINE bool writer_may_lose_events(const struct buffer_writer *writer)
{
    return writer->config.mode == MODE_CIRCULAR || writer->config.overflow == OVERFLOW_DROP;
}

/* Reads the configuration that the manager has left in the buffer, and starts or stops recording
 * as that says. */
void writer_apply_config(struct buffer_writer *writer);

/* Returns the cursor of the first slot. The slots are reserved only if cursor_has_room says so. */
static ALWAYS_INLINE uint64_t writer_reserve(struct buffer_writer *writer, uint64_t slots)
{
    return local_fetch_add(&writer->cursor, slots * CURSOR_STEP);
}

static ALWAYS_INLINE bool cursor_has_room(uint64_t cursor)
{
    return (int64_t)cursor < 0;
}

static ALWAYS_INLINE struct slot *cursor_slot(struct thread_buffer *buffer, uint64_t cursor)
{
    return (struct slot *)((char *)buffer + (uint32_t)cursor);
}

/* Whether the next event will follow the present dictionary's, in the same sub-buffer. */
static ALWAYS_INLINE bool writer_keeps_dictionary(const struct buffer_writer *writer)
{
    return cursor_has_room(writer->cursor) && !writer->needs_context;
}

/* The cursor's generation, shifted to its place in a slot's word. */
static ALWAYS_INLINE uint64_t cursor_generation(uint64_t cursor)
{
    return (uint64_t)(uint8_t)(cursor >> CURSOR_GENERATION_SHIFT) << SLOT_GENERATION_SHIFT;
}

/* The release pairs with the manager's loads of the word: read_event and is_head
 * (manager/drain/decoder.c), call_stack_run (call_stack.c), durations_run (durations.c) and
 * copy_subbuffer (ring_buffer.c). */
static ALWAYS_INLINE void slot_commit(struct slot *slot, uint64_t data, uint64_t word)
{
    atomic_store_explicit(&slot->data, data, memory_order_relaxed);
    atomic_store_explicit(&slot->word, word, memory_order_release);
}

/* Writes an event without a payload; false if the sub-buffer is full. */
static ALWAYS_INLINE bool writer_try_write(struct buffer_writer *writer,
                                           struct thread_buffer *buffer, uint64_t ticks,
                                           uint64_t word)
{
    uint64_t interrupted = writer->in_flight;

    writer->in_flight = word;
    uint64_t cursor = writer_reserve(writer, 1);
    if (LIKELY(cursor_has_room(cursor))) {
        /* The lines ahead were last read by the manager, on another core, and are slow to get. */
        prefetch_ahead_for_write(cursor_slot(buffer, cursor));
        slot_commit(cursor_slot(buffer, cursor), ticks, word | cursor_generation(cursor));
    }
    atomic_signal_fence(memory_order_seq_cst);
    writer->in_flight = interrupted;
    return cursor_has_room(cursor);
}

/* The same for a function's entry or exit, stamped now. The session must use the cycle counter. */
static ALWAYS_INLINE bool writer_try_stamp(struct buffer_writer *writer,
                                           struct thread_buffer *buffer, enum event_kind kind,
                                           uint64_t function)
{
    return LIKELY(writer_try_write(writer, buffer, cycles_now(), slot_word(kind, 0) | function));
}

#endif
