/* A family is one subject of the trace, such as calls, waits or the heap: its kinds of events, its
 * state, and its part of the output. The recording and its processes run a family through this
 * struct, and events/families.c lists them all. Any member may be NULL.
 *
 * Handlers run on whichever thread is draining a buffer. So do `track_end` and `track_destroy`. The
 * rest run on the main thread. */
#ifndef MANAGER_STATE_EVENT_FAMILY_H
#define MANAGER_STATE_EVENT_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

#include "manager/util/family_id.h"
#include "protocol/events.h"

struct archive;
struct decoder;
struct event;
struct process_state;
struct profile;
struct recording;
struct track;

typedef void event_handler(struct decoder *decoder, const struct event *event);

struct process_end {
    uint64_t time;
    bool was_replaced; /* by an exec */
    bool goes_on;      /* only its trace ends, as in a snapshot */
};

struct event_family {
    /* By enum event_kind. A kind belongs to one family. */
    event_handler *handlers[EVENT_KINDS];

    /* The state for the whole recording, which recording_family returns. */
    void *(*create)(struct recording *recording);
    void (*destroy)(void *state);
    /* Discards what was recorded. Without this, the state is destroyed and created again. */
    void (*reset)(void *state);

    /* These go around the fork of a snapshot. The workers are paused by then, but a family that has
     * its own thread must keep it out of every lock. That thread does not exist in the copy. */
    void (*before_fork)(void *state);
    void (*after_fork)(void *state, bool in_copy);

    /* The steps of writing a trace, in order. All processes have ended by then. */

    /* Finishes whatever was still waiting for more events. */
    void (*flush)(struct recording *recording);
    /* How many records `write` will write. They are taken from the budget. */
    uint64_t (*count_records)(struct recording *recording);
    /* Adds the family's figures to the profile. */
    void (*export)(struct recording *recording, struct profile *profile);
    /* Writes the records that are not timeline events. */
    void (*write)(struct recording *recording, struct archive *archive);

    /* The state for one process, kept in its `families`. `parent` is the process that is about to
     * fork it, or NULL. A reset destroys it and creates it again. */
    void *(*process_create)(struct process_state *process, struct process_state *parent);
    void (*process_destroy)(void *state);
    /* Recording has stopped, or the process has ended, and its buffers have been read. Ends what
     * is still open at `time`, or at its own last event if `time` is 0. */
    void (*process_stop)(struct process_state *process, uint64_t time);
    /* The process has ended, and all its ordered events have been applied. */
    void (*process_end)(struct process_state *process, const struct process_end *end);

    /* The track will get no more events, and has its last name. */
    void (*track_end)(struct recording *recording, const struct track *track);
    /* Frees what a handler put in the family's slot of a track, once the track has ended. */
    void (*track_destroy)(void *state);
};

#endif
