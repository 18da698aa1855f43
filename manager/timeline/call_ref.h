/* A pin holds on to a call and its ancestors, so that they can be on the timeline however short
 * they are. It may be taken while they are still open. Pins are counted references. */
#ifndef MANAGER_TIMELINE_CALL_REF_H
#define MANAGER_TIMELINE_CALL_REF_H

#include "manager/timeline/call.h"
#include "manager/timeline/track.h"

struct pin {
    struct pin *parent;
    struct track *track;
    struct call call;      /* its end is filled in when the frame closes */
    bool is_below_minimum; /* MIN_DURATION kept it off the timeline */
    bool chosen;           /* for the archive */
};

/* Pins the innermost open call that the timeline can show; NULL if there is none. */
struct pin *pin_open_call(struct track *track);

/* NULL is fine for both. */
struct pin *pin_ref(struct pin *pin);
void pin_unref(struct pin *pin);

#endif
