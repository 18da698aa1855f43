/* A reference holds on to a call and its ancestors, so that they can be on the timeline however
 * short they are. It may be taken while they are still open. References are counted references. */
#ifndef MANAGER_CALLS_CALL_REF_H
#define MANAGER_CALLS_CALL_REF_H

#include "manager/calls/call.h"
#include "manager/calls/track.h"

struct call_ref {
    struct call_ref *parent;
    struct track *track;
    struct call call;      /* its end is filled in when the frame closes */
    bool is_below_minimum; /* MIN_DURATION kept it off the timeline */
    bool chosen;           /* for the archive */
};

/* References the innermost open call that the timeline can show; NULL if there is none. */
struct call_ref *call_ref_innermost(struct track *track);

/* NULL is fine for both. */
struct call_ref *call_ref_acquire(struct call_ref *ref);
void call_ref_release(struct call_ref *ref);

#endif
