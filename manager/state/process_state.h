/* The part of a traced process that the workers share. What only the main thread needs is in
 * processes/provider.h. */
#ifndef MANAGER_STATE_PROCESS_STATE_H
#define MANAGER_STATE_PROCESS_STATE_H

#include "manager/filter/actions.h"
#include "manager/modules/address_space.h"
#include "manager/state/process_threads.h"
#include "manager/state/recording.h"
#include "manager/state/sequencer.h"

struct process_state {
    /* These are set before the process writes its first event. */
    struct recording *recording;
    struct process_info *info;
    struct process_threads *threads;
    uint64_t granted_ns;     /* when it got its first buffer */
    uint64_t main_stack_top; /* 0 if unknown */
    uint32_t parent_flow; /* identifies the flow from the call that made it; 0 if there is none */

    _Atomic uint32_t categories; /* the bits of those being recorded; the main thread sets them */

    _Atomic uint32_t ended_tracks; /* see pass_to_sequencer in drain/buffer_reader.c */

    /* Each family says how its state is guarded. */
    void *families[FAMILY_COUNT];

    struct sequencer sequencer;
    GPtrArray *readers; /* of struct buffer_reader, under the sequencer's lock */

    /* Each of the two has its own lock. This one keeps them in step; see process_modules.h. */
    GMutex modules_lock;
    struct address_space *space;
    struct actions *actions;
};

/* These are for the main thread. Those that call the families are described in event_family.h. */

/* `parent` is the process that is about to fork this one, or NULL for a new image. */
struct process_state *process_state_new(struct recording *recording, struct arena *arena,
                                        uint32_t provider_id, struct process_state *parent);
void process_state_free(struct process_state *process);

void process_state_stop(struct process_state *process, uint64_t time);
void process_state_end(struct process_state *process, const struct process_end *end);

/* Drops whatever refers to the recording's tables, before recording_reset replaces them. */
void process_state_reset(struct process_state *process);

/* For a track that has no open calls and will get no more events. Consumes the reference. Safe on
 * any thread. */
void process_end_track(struct process_state *process, struct track *track);

#endif
