/* A event is anything on the timeline that is not a call: a wait, an annotation, a log line.
 * Timeline events are counted references. */
#ifndef MANAGER_TIMELINE_TIMELINE_EVENT_H
#define MANAGER_TIMELINE_TIMELINE_EVENT_H

#include "fxt/record.h"
#include "manager/calls/call_ref.h"

/* FXT has records of its own for these, but Perfetto skips them. So the event is an event, and the
 * archive writes the record as well. */
enum extra_record {
    EXTRA_RECORD_NONE,
    EXTRA_RECORD_OBJECT, /* its first two arguments are an object's address and name */
    EXTRA_RECORD_LOG,    /* its name is a message */
};

struct timeline_event {
    struct track *track;
    struct call_ref *inside;      /* the call that it happened in, kept for its sake; may be NULL */
    struct timeline_event *cause; /* a slice from which an arrow leads to this one; may be NULL */
    GPtrArray
        *dependents; /* timeline events that are kept with it, and written before it; may be NULL */
    uint32_t extra_cost; /* in events: for those, and for a long text or payload */
    bool written;        /* to the archive */
    enum extra_record extra_record;
    struct fxt_record record;
    struct fxt_argument arguments[];
};

/* Copies the record onto the track, inside the call that is open there; so only the track's decoder
 * may call it. Categories and the names of records and arguments are borrowed for the rest of the
 * session (literals, or g_intern_string); values, messages and payloads are copied. */
struct timeline_event *timeline_event_new(struct track *track, const struct fxt_record *record);

/* Copies the names too, and takes over `inside`, which may be NULL. Any thread may call it. */
struct timeline_event *timeline_event_new_copy(struct track *track, struct call_ref *inside,
                                               const struct fxt_record *record);

/* Takes over the reference. Only before the event is kept. */
void timeline_event_add_dependent(struct timeline_event *event, struct timeline_event *dependent);

/* A placeholder is a dependent that stands for a slice which has yet to end. */
struct timeline_event *timeline_event_new_placeholder(struct track *track);
void timeline_event_fill_placeholder(struct timeline_event *placeholder,
                                     struct timeline_event *slice);

/* A complete event. */
struct timeline_event *timeline_event_new_slice(struct track *track, const char *category,
                                                const char *name, uint64_t start, uint64_t end,
                                                const struct fxt_argument *arguments,
                                                unsigned argument_count);

struct timeline_event *timeline_event_ref(struct timeline_event *event);
void timeline_event_unref(void *event); /* NULL is fine */

/* Where it ends: its own time, unless it is a slice. */
uint64_t timeline_event_end(const struct timeline_event *event);

#endif
