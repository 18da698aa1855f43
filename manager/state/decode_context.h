/* What an event's handler is given. A decoder lasts for one drain of one buffer, on one thread; the
 * loop that reads the slots is in drain/decoder.h. The program can overwrite its buffers, so a
 * handler trusts neither an event's value nor its payload. */
#ifndef MANAGER_STATE_DECODE_CONTEXT_H
#define MANAGER_STATE_DECODE_CONTEXT_H

#include "manager/state/call_stack.h"

struct event {
    enum event_kind kind;
    uint64_t value;
    uint64_t ticks;
    uint64_t time;       /* also the track's `time` */
    const void *payload; /* aligned, and valid until the handler returns */
    size_t size;
};

/* See waits/time_split.h. */
struct time_split {
    uint64_t until;          /* earlier time has been charged; 0 while time does not count */
    uint64_t on_cpu_until;   /* the thread is known to have had no context switch before this */
    uint64_t followed_since; /* earlier switches were not recorded */
    uint64_t began;          /* when its time began to count */
    uint64_t unexplained_ns; /* blocked, in no wait that a hook or a poll has found */
};

/* A stack that the thread has given a number; see protocol/backtrace.h. */
struct numbered_stack {
    const struct stack *stack;
    /* If it joins the open calls: those in `stack`, and the addresses to join to any others. */
    const struct stack *calls;
    uint64_t *addresses;
    size_t count;
};

/* The thread that writes the buffer. A token names a suspended stack; see events/fibers.h. */
struct thread_state {
    uint32_t tid, thread_serial;
    uint32_t trace_tid; /* of its own track; 0 until it has one */
    bool is_known, on_fiber;
    uint64_t own_token;  /* under which its own stack was last parked */
    uint64_t last_token; /* of the latest suspension in this buffer */
    /* Decoding has stopped, until another buffer has been read as far as this suspension. */
    uint64_t awaited_token;
    /* That buffer has now been read. If this token is still not parked, it never will be. */
    uint64_t due_token;
    struct time_split split;
    uint64_t request_ns; /* that it has waited for answers, and that the split has yet to charge */
    GArray *stacks;      /* of struct numbered_stack; NULL until it has numbered one */
    GHashTable *targets; /* the name for each descriptor; NULL until it has described one */
};

/* Which of the session's intervals the buffer's events belong to. */
struct buffer_interval {
    uint32_t number; /* as the latest context said */
    uint32_t least;  /* earlier intervals have been closed or discarded */
    bool is_skipped; /* the events belong to one of those, and are not decoded */
    uint64_t track_began;
    bool track_is_cut; /* it began earlier than that, but the ring has wrapped */
};

struct decoder {
    struct process_state *process;
    struct recording *recording;
    /* The recording's own, copied here because most events need them. */
    event_handler *const *handlers;
    struct stack_table *stacks;
    struct quotas *quotas;
    const struct value_layouts *layouts;

    struct call_stack stack; /* its track is the stack that the thread is running on */
    struct thread_state *thread;
    /* One piece of the timebase, cut to one map generation of the address space. */
    struct time_piece window;
    uint64_t latest_ticks;
    struct buffer_interval interval;
    uint64_t damaged_slots; /* a handler adds 1 for an event that makes no sense */
    GArray *ordered_events; /* for the sequencer */
    guint ordered_count;    /* the rest of the array is unused */
    enum { SEQUENCER_UNTRIED, SEQUENCER_SHARED, SEQUENCER_HELD } sequencer;
};

/* What one drain of a buffer leaves for the next. Start it zeroed. */
struct decoder_checkpoint {
    struct thread_state thread;
    struct track *track;
    struct profile_shard *shard;
    uint64_t latest_ticks;
    struct buffer_interval interval;
    GArray *ordered_events;
};

/* Frees what it holds, and zeroes it. */
void decoder_checkpoint_clear(struct decoder_checkpoint *checkpoint);

void decoder_begin(struct decoder *decoder, struct process_state *process,
                   struct decoder_checkpoint *checkpoint);

/* The ordered events are left in the checkpoint, for the caller to pass to the sequencer. */
void decoder_end(struct decoder *decoder, struct decoder_checkpoint *checkpoint);

/* Copies a payload of exactly that size. For any other it counts damage, and returns false. */
bool event_payload(struct decoder *decoder, const struct event *event, void *payload, size_t size);

/* The time of `ticks`, for something that began then and lasted until the event. It is never
 * earlier than the start of the open call. */
uint64_t event_began(const struct decoder *decoder, const struct event *event, uint64_t ticks);

/* The event's stack, from the backtrace of `size` bytes in its payload (protocol/backtrace.h). If
 * that is empty, it is the track's open calls. */
const struct stack *event_stack(struct decoder *decoder, const void *backtrace, size_t size);

/* The slow path of numbered_stack. */
const struct stack *numbered_stack_rejoin(struct decoder *decoder, struct numbered_stack *numbered);

/* The same as event_stack, for a backtrace that is a number. An unknown one gives the empty stack.
 */
static inline const struct stack *numbered_stack(struct decoder *decoder, unsigned number)
{
    const GArray *stacks = decoder->thread->stacks;

    if (G_UNLIKELY(!stacks || number >= stacks->len))
        return NULL;
    struct numbered_stack *numbered = &g_array_index(stacks, struct numbered_stack, number);
    return numbered->addresses ? numbered_stack_rejoin(decoder, numbered) : numbered->stack;
}

/* Queues an ordered event at the event's time. The caller fills in the rest of it. */
struct ordered_event *decoder_add_ordered(struct decoder *decoder, const struct event *event);

/* The same, but the caller fills in all of it. Its ticks must be the decoder's latest. */
static inline struct ordered_event *decoder_next_ordered(struct decoder *decoder)
{
    /* Appending to a GArray costs a division, so room is made in batches. */
    enum { BATCH = 128 };

    if (G_UNLIKELY(decoder->ordered_count == decoder->ordered_events->len))
        g_array_set_size(decoder->ordered_events, decoder->ordered_count + BATCH);
    return &g_array_index(decoder->ordered_events, struct ordered_event, decoder->ordered_count++);
}

/* If the process has only this buffer, there is nothing to put its events in order with. This then
 * applies those that are queued, and returns true. The caller may apply more itself, until it
 * queues one. The sequencer's lock is held until decoder_end, so no other buffer can open
 * meanwhile. */
bool decoder_take_sequencer(struct decoder *decoder);

#endif
