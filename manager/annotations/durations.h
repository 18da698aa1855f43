/* Pairs the beginnings and ends of a track's annotated durations.
 *
 * They are not on the track's stack of calls, so the profile is the same with them as without. A
 * duration that ends in the call where it began, and outlives no duration around it, becomes a
 * slice on the thread. Any other would break the nesting there, and is written as an async pair
 * instead. */
#ifndef MANAGER_ANNOTATIONS_DURATIONS_H
#define MANAGER_ANNOTATIONS_DURATIONS_H

#include "manager/state/decode_context.h"

extern const struct event_family DURATION_FAMILY;

struct duration {
    uint64_t key, start;
    uint64_t call_start; /* of the call that it began in */
    uint32_t depth;      /* of that call */
    uint32_t body_at, body_size;
    bool is_detached;  /* it has outlived a duration around it */
    bool is_inherited; /* it was not seen to begin */
    struct timeline_event *placeholder;
};

struct durations {
    struct duration *open; /* outermost first */
    uint32_t count, room;
    uint64_t past_limit;
    GByteArray *bodies; /* the bodies of their begin events */
};

/* NULL if the track has had none since its calls last ended. */
static inline struct durations *durations_of(const struct track *track)
{
    return track->families[FAMILY_DURATIONS];
}

/* These happen at the track's time. */
void durations_begin(struct decoder *decoder, uint64_t key, struct fxt_bytes body);
void durations_end(struct decoder *decoder, uint64_t key, struct fxt_bytes body);

/* As call_stack_run, for the durations that have no body. */
const struct slot *durations_run(struct decoder *decoder, uint8_t generation,
                                 const struct slot *slot, const struct slot *last);

/* Ends the open duration at `index` as unfinished. */
void durations_cut(struct decoder *decoder, uint32_t index);

/* Ends all open durations as unfinished, and all open calls with `call_flags`. */
void durations_and_calls_end(struct decoder *decoder, uint16_t call_flags);

/* The innermost slice that is open on the track. */
struct enclosure {
    uint64_t start; /* 0 if there is none */
    /* If it is a duration, a new reference that keeps it on the timeline. Otherwise NULL. */
    struct timeline_event *placeholder;
};
struct enclosure durations_enclosure(struct decoder *decoder);

#endif
