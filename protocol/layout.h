/* The session's shared memory: a control area, then a buffer for each traced thread.
 *
 * The manager owns and allocates all of it. Neither side trusts what it reads here, since a buggy
 * program may store anything anywhere: sizes and positions are kept privately, and every index
 * that does come from here is checked. */
#ifndef PROTOCOL_LAYOUT_H
#define PROTOCOL_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/events.h"
#include "protocol/fifo.h"
#include "protocol/kernel.h"
#include "protocol/renames.h"
#include "protocol/requests.h"

/* Covers this file, actions.h, events.h, patch_plan.h, renames.h and requests.h. A provider of
 * another version is refused. */
enum { LAYOUT_VERSION = 8 };

enum {
    CACHE_LINE = 64,
    BLOCK_ALIGNMENT = 64 << 10, /* the largest page size in use */
    MAX_BUFFERS = 1 << 16,
    MAILBOXES = 32,
    SHADOW_FRAMES = 8192, /* deeper calls are counted, but not remembered */
    MIN_BUFFER_BYTES = 32 << 10,
    MAX_BUFFER_BYTES = 256 << 20,
    HEARTBEAT_MS = 100,
};

/* The first provider to give up on the manager stores this in `life`. The others then give up too,
 * without a message. */
enum { MANAGER_ABANDONED = 0x3fabadd0 };

/* In `closed`, once a session has been terminated and its providers may go on without it. */
enum { SESSION_IS_CLOSED = 0x5e551040 };

struct control {
    _Atomic uint32_t heartbeat; /* the manager increments it every HEARTBEAT_MS */
    _Atomic uint32_t closed;
    /* While this futex is set, no circular buffer overwrites its older sub-buffer. rings_thaw
     * (manager/shm/ring_buffer.c) clears it after the copies are made, and link_await_thaw
     * (libprofile/ipc/link.c) acquires that. */
    _Atomic uint32_t rings_frozen;
    _Atomic uint32_t life; /* a robust futex: FUTEX_OWNER_DIED once the manager has died */
    alignas(CACHE_LINE) _Atomic uint32_t request_doorbell; /* rung for a posted mailbox */
    alignas(CACHE_LINE) _Atomic uint32_t drain_doorbell;   /* rung for a bit in buffers_ready */
    alignas(CACHE_LINE) _Atomic uint64_t buffers_ready[MAX_BUFFERS / 64];
    struct mailbox mailboxes[MAILBOXES];
};

/* The one word that the function hooks test. The manager sets it to HOOK_MODE_STALE after changing
 * the configuration. The thread then reads the configuration and sets one of the other modes. */
enum hook_mode {
    HOOK_MODE_STALE,
    HOOK_MODE_FAST,     /* record each call, on the cycle counter */
    HOOK_MODE_SHADOW,   /* calls are not recorded: only keep the shadow stack */
    HOOK_MODE_GENERAL,  /* every call takes the slow path */
    HOOK_MODE_FILTERED, /* each call is looked up in the table of actions */
    HOOK_MODE_TIMED,    /* as HOOK_MODE_FAST, but for the calls that the table says to time */
};

/* The settings that the manager sends to a thread. */
struct thread_config {
    uint32_t categories; /* bits of enum category; 0 while stopped */
    uint32_t mode;       /* enum buffering_mode */
    uint32_t overflow;   /* enum overflow_policy */
    uint32_t heap_sample_bytes;
    uint32_t interval;  /* counts the session's starts */
    uint32_t clearings; /* counts the times that the recording was cleared */
};

struct shadow_frame {
    uint64_t function;
    uint64_t stack_pointer; /* the function's, when it reported its entry */
};

/* A buffer has one writer at a time. When its thread has ended, another thread may take it over. */
struct thread_buffer {
    /* Both sides write this. The store in send_config (manager/processes/provider.c) releases
     * `config` and `action_table` to the exchange in read_config
     * (libprofile/buffer/buffer_writer.c). */
    _Atomic uint32_t hook_mode;
    _Atomic uint32_t depth; /* of `shadow`; the thread writes it */

    /* The manager writes these two. */
    alignas(CACHE_LINE) struct thread_config config;
    _Atomic uint64_t action_table; /* the table's offset; 0 if none is in force */
    /* request_save (libprofile/buffer/subbuffers.c) sends on the first, to serve_save_request
     * (manager/drain/buffer_reader.c). That replies on the second, to await_save and
     * last_subbuffer_is_saved. */
    struct fifo_cell to_manager, to_provider;
    /* The thread writes the rest. The manager only resets the counts of drops, and fills in a
     * forked child's shadow stack. */
    _Atomic uint64_t dropped_events, dropped_calls;
    _Atomic uint64_t slots_filled; /* in the sub-buffers before the one in use */
    /* While the thread is in a blocking call that it has recorded: the interval, shifted left by
     * 32, and the call's number. Otherwise 0. It only saves the manager from polling the thread. */
    _Atomic uint64_t blocking_call;
    _Atomic uint64_t request_ns; /* spent waiting for answers; the manager takes it away */

    /* With these the manager writes the context of an idle thread. send_status
     * (libprofile/buffer/buffer_writer.c) sends the status to has_seen
     * (manager/drain/idle_thread.c). */
    struct fifo_cell status; /* FIFO_STARTED or FIFO_STOPPED; data64 is the interval */
    struct {
        uint32_t tid, thread_serial;
        char name[THREAD_NAME_BYTES];
    } writer;
    struct renames renames; /* any thread of the process writes these */

    alignas(CACHE_LINE) struct shadow_frame shadow[SHADOW_FRAMES];
    struct slot slots[]; /* the two sub-buffers */
};

/* An event that starts within a sub-buffer's capacity may run past it, into this margin. */
enum { SUBBUFFER_MARGIN_SLOTS = MAX_PAYLOAD_SLOTS };

/* The index of the first slot of the sub-buffer that a wrap count selects. */
static inline uint32_t subbuffer_start(uint32_t subbuffer_slots, uint32_t wrap_count)
{
    return (wrap_count & 1) * (subbuffer_slots + SUBBUFFER_MARGIN_SLOTS);
}

static inline size_t block_size(size_t bytes)
{
    return (bytes + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
}

static inline size_t thread_buffer_size(uint32_t subbuffer_slots)
{
    return block_size(sizeof(struct thread_buffer) +
                      2 * sizeof(struct slot) * subbuffer_start(subbuffer_slots, 1));
}

/* The increment releases earlier stores to the manager's load of the doorbell, in
 * listen_for_doorbell (manager/shm/request_server.c) or work (manager/drain/workers.c). */
static inline void ring_doorbell(_Atomic uint32_t *doorbell)
{
    atomic_fetch_add(doorbell, 1);
    futex_wake(doorbell, 1);
}

/* Asks the manager to drain the buffer. Setting the bit is a release that pairs with
 * take_ready_reader (manager/drain/workers.c). */
static inline void announce_buffer(struct control *control, uint32_t buffer_id)
{
    atomic_fetch_or(&control->buffers_ready[buffer_id / 64], UINT64_C(1) << buffer_id % 64);
    ring_doorbell(&control->drain_doorbell);
}

#endif
