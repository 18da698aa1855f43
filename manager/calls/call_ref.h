/* A counted reference to a call and its callers. It lets them be put on the timeline however short
 * they are. It may be taken while they are still open. */
#ifndef MANAGER_CALLS_CALL_REF_H
#define MANAGER_CALLS_CALL_REF_H

#include "manager/calls/call_values.h"
#include "manager/calls/track.h"

struct call_ref {
    struct call_ref *parent;
    struct track *track;
    struct call call;           /* its end is filled in when the frame closes */
    struct call_values *values; /* NULL unless it has some, and has ended */
    bool is_below_minimum;      /* MIN_DURATION kept it off the timeline */
    bool chosen;                /* it has been selected for the trace */
};

/* Returns a new reference to the innermost open call that the timeline can show, or NULL if there
 * is none. */
struct call_ref *call_ref_innermost(struct track *track);

/* Both accept NULL. */
struct call_ref *call_ref_acquire(struct call_ref *ref);
void call_ref_release(struct call_ref *ref);

#endif
