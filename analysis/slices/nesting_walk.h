/* Follows the nesting of slices through sorted event stubs, with a stack of the slices that are
 * open. The reports, check and cut all take their rules of nesting from here:
 *
 * - A complete event holds what starts before its end. A flow event at its very end is its own too.
 * - An instant is a complete event of no length.
 * - An end event ends the innermost slice that came from a begin event, and all inside that slice.
 * - An FXT_EVENT_ASYNC_BEGIN stub is a whole span, up to its `end`, and holds nothing.
 * - Slices are left innermost first, so one that outlasts its parent keeps the parent open. */
#ifndef ANALYSIS_SLICES_NESTING_WALK_H
#define ANALYSIS_SLICES_NESTING_WALK_H

#include "analysis/slices/event_stub.h"

/* The limit of check and cut. It bounds the stack of a trace that lacks its end events. */
enum { NESTING_MAX_DEPTH = 1 << 20 };

/* Perfetto 47 nests slices wrongly beyond this many levels. */
enum { PERFETTO_LEVELS = 255 };

/* A slice on the stack. */
struct nested_slice {
    struct event_stub stub; /* of the event that started it */
    uint32_t depth;         /* the number of slices around it */
    uint64_t value;         /* the visitor's own: `enter` may set it, and it is 0 otherwise */
};

/* Whether the slice came from a begin event, so that its stub does not say where it ends. */
static inline bool nested_slice_awaits_end(const struct nested_slice *slice)
{
    return slice->stub.type == FXT_EVENT_BEGIN;
}

/* Returns the slice around one that a handler was given, or NULL. */
static inline const struct nested_slice *nested_slice_parent(const struct nested_slice *slice)
{
    return slice->depth > 0 ? slice - 1 : NULL;
}

/* Any handler may be NULL. Its arguments are valid only during the call. `parent` is the innermost
 * slice around the slice or the event, or NULL if there is none. */
struct nesting_visitor {
    /* Returns false to ignore the slice: it then holds nothing, and `leave` is not called. */
    bool (*enter)(void *context, struct nested_slice *slice, const struct nested_slice *parent);

    /* `cause` is the event at which the slice turned out to be over, or NULL if the thread has no
     * more events. For a slice that awaits its end, it is therefore the end event or NULL. */
    void (*leave)(void *context, const struct nested_slice *slice,
                  const struct nested_slice *parent, const struct event_stub *cause);

    void (*flow)(void *context, const struct event_stub *event, const struct nested_slice *parent);

    /* Gets each end event that has no begin event to end. */
    void (*stray_end)(void *context, const struct event_stub *event);

    /* Called now and then with the share of the stubs visited, from 0 to 1. */
    void (*progress)(double share);

    void *context;
};

/* Takes every stub out of `stubs`, which must yield a thread at a time, in order of time. Returns
 * false, with `error` set, if the sorter fails or slices nest deeper than `max_depth`. `leave` is
 * then not called for the slices that are still open. */
bool nesting_walk(struct disk_sort *stubs, const struct nesting_visitor *visitor,
                  unsigned max_depth, GError **error);

#endif
