/* Turns one buffer's slots into events and hands each to the code for its kind. A decoder lasts for
 * one drain, on one thread. It trusts nothing that it reads. */
#ifndef MANAGER_DRAIN_DECODER_H
#define MANAGER_DRAIN_DECODER_H

#include "manager/processes/provider.h"
#include "manager/state/call_stack.h"

struct event {
    enum event_kind kind;
    uint64_t value;
    uint64_t ticks;
    uint64_t time;       /* also the track's `time` */
    const void *payload; /* aligned, and good until the handler returns */
    size_t size;
};

/* The thread that writes the buffer. Its switches of stack are in fibers.c. */
struct thread_state {
    uint32_t tid, thread_serial;
    bool is_known, on_fiber;
    uint64_t own_token;  /* under which its own stack was last parked */
    uint64_t last_token; /* of the buffer's latest suspension */
    uint64_t
        awaited_token;  /* decoding has stopped, until the buffer that has it is read that far */
    uint64_t due_token; /* that buffer has been; if it is still not parked, it never will be */
};

/* Which of the session's intervals the buffer's events belong to. */
struct buffer_interval {
    uint32_t number; /* as the latest context said */
    uint32_t least;  /* earlier intervals are closed or forgotten, */
    bool is_skipped; /* and so their events are not decoded */
    uint64_t track_began;
    bool track_is_cut; /* it began earlier, but the ring has wrapped */
};

struct decoder {
    struct provider *provider;
    struct recording *recording;
    struct call_stack stack; /* its track is the stack that the writer is on */
    struct thread_state *writer;
    struct time_piece
        window; /* one piece of the timebase, within one map generation of the address space */
    uint64_t latest_ticks;
    struct buffer_interval interval;
    uint64_t damaged_slots;
    GArray *ordered_events; /* for the sequencer */
    guint ordered_count;    /* the rest of the array is room */
};

/* What a buffer's last drain left for its next. Start it zeroed. */
struct decoder_memory {
    struct thread_state writer;
    struct track *track;
    struct profile_shard *shard;
    uint64_t latest_ticks;
    struct buffer_interval interval;
    GArray *ordered_events;
};

/* Where decoding has got to in a sub-buffer. */
struct subbuffer_view {
    const struct slot *slots; /* followed by the margin */
    uint32_t capacity, position;
    uint8_t generation;
};

enum subbuffer_state {
    SUBBUFFER_IN_USE,    /* the first slot that is not written is the end, for now */
    SUBBUFFER_FULL,      /* a slot that is not written is a loss */
    SUBBUFFER_ABANDONED, /* nobody will write any more, and how far they came is not known */
};

void decoder_begin(struct decoder *decoder, struct provider *provider,
                   struct decoder_memory *memory);

/* It stops short if it comes to an event that sets the writer's `awaited_token`. */
void decoder_read(struct decoder *decoder, struct subbuffer_view *subbuffer,
                  enum subbuffer_state state);

/* The ordered events are left in `memory` for the caller to pass on. */
void decoder_end(struct decoder *decoder, struct decoder_memory *memory);

/* Ends the present track, if any, with its open calls unfinished at `time`, or at its last event.
 */
void decoder_end_track(struct decoder *decoder, uint64_t time);

/* Ends the open calls, unfinished, at `time` or where their interval stopped; the track goes on. */
void decoder_end_open_calls(struct decoder *decoder, uint64_t time);

/* Handles an event that was not read from a buffer. */
void decoder_dispatch(struct decoder *decoder, struct event *event);

/* For handlers. */

/* Copies a payload of exactly that size; any other counts as damage. */
bool event_payload(struct decoder *decoder, const struct event *event, void *payload, size_t size);

/* When something that lasted until the event began, given its ticks; inside the open call. */
uint64_t event_began(const struct decoder *decoder, const struct event *event, uint64_t ticks);

/* Queues a ordered event at the event's time; the caller fills in the rest. */
struct ordered_event *decoder_add_ordered(struct decoder *decoder, const struct event *event);

#endif
