/* A timeline event is anything on the timeline that is not a call: a wait, an annotation, a log
 * line. They are reference-counted. */
#ifndef MANAGER_TIMELINE_TIMELINE_EVENT_H
#define MANAGER_TIMELINE_TIMELINE_EVENT_H

#include "fxt/record.h"
#include "manager/calls/call_ref.h"

/* FXT has special records for these, but Perfetto skips them. So the archive writes an ordinary
 * event, and the special record as well. */
enum extra_record {
    EXTRA_RECORD_NONE,
    EXTRA_RECORD_OBJECT, /* its first two arguments are an object's address and name */
    EXTRA_RECORD_LOG,    /* its name is a message */
};

struct timeline_event {
    struct track *track;
    struct call_ref *inside;      /* the call that it happened in, kept with it; may be NULL */
    struct timeline_event *cause; /* a slice from which an arrow leads to this one; may be NULL */
    GPtrArray *dependents;        /* events kept with it and written before it; may be NULL */
    uint32_t extra_cost;          /* in the budget, for those and for a long text or payload */
    bool written;                 /* to the archive */
    bool holds_calls;             /* it is a wait, and calls were recorded inside it */
    enum extra_record extra_record;
    struct fxt_record record;
    struct fxt_argument arguments[];
};

/* Makes an event inside the call that is open on the track, so only the thread that has the track
 * attached may call it. Values, messages and payloads are copied. The category and the names of the
 * record and its arguments are not: they must last as long as the session, as literals and
 * g_intern_string do. */
struct timeline_event *timeline_event_new(struct track *track, const struct fxt_record *record);

/* Also copies the names. Consumes the reference to `inside`, which may be NULL. Safe on any
 * thread. */
struct timeline_event *timeline_event_new_copy(struct track *track, struct call_ref *inside,
                                               const struct fxt_record *record);

/* Consumes the reference to `dependent`. Call it only before `event` is kept. */
void timeline_event_add_dependent(struct timeline_event *event, struct timeline_event *dependent);

/* A placeholder is a dependent that stands for a slice which has not ended yet. Filling it consumes
 * the reference to the slice. */
struct timeline_event *timeline_event_new_placeholder(struct track *track);
void timeline_event_fill_placeholder(struct timeline_event *placeholder,
                                     struct timeline_event *slice);

/* As timeline_event_new, for a slice from `start` to `end`. */
struct timeline_event *timeline_event_new_slice(struct track *track, const char *category,
                                                const char *name, uint64_t start, uint64_t end,
                                                const struct fxt_argument *arguments,
                                                unsigned argument_count);

struct timeline_event *timeline_event_ref(struct timeline_event *event);
void timeline_event_unref(void *event); /* NULL is fine */

/* The end of a slice, or the time of any other event. */
uint64_t timeline_event_end(const struct timeline_event *event);

#endif
