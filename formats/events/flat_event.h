/* An event as CTF and trace.dat see it: a type, named "system:name", and typed fields. Both the
 * writers and the readers of those formats use this one mapping from our records. */
#ifndef FORMATS_EVENTS_FLAT_EVENT_H
#define FORMATS_EVENTS_FLAT_EVENT_H

#include "fxt/record.h"

/* Our system has a type for each kind of FXT event, and also these. */
#define FLAT_SYSTEM "fxtprof"
#define FLAT_LOG "log"             /* message */
#define FLAT_THREAD "thread"       /* pid, process, name; a thread's first event */
#define FLAT_ARGUMENTS "arguments" /* those of the call just entered, other than its source */

enum {
    FLAT_MAX_FIELDS = 32,
    FLAT_TEXT_CHUNK_BYTES = 4096, /* for the GStringChunk in which a reader keeps an event's text */
};

struct flat_event {
    const char *system, *name;
    unsigned count;
    struct fxt_argument fields[FLAT_MAX_FIELDS];
};

void flat_event_start(struct flat_event *event, const char *system, const char *name);

/* Each adds a field, without copying its name or text. Fields past the limit are dropped. */
void flat_event_add(struct flat_event *event, struct fxt_argument field);
void flat_event_add_text(struct flat_event *event, const char *name, struct fxt_string text);
void flat_event_add_number(struct flat_event *event, const char *name, enum fxt_argument_type type,
                           uint64_t value);

/* The first field of that name, or NULL. */
const struct fxt_argument *flat_event_field(const struct flat_event *event, const char *name);

/* These return 0 or an empty string if there is no such field of a suitable type. */
uint64_t flat_event_number(const struct flat_event *event, const char *name);
struct fxt_string flat_event_text(const struct flat_event *event, const char *name);

/* Fills `event` from an FXT event. A complete event becomes a begin event. */
void flat_event_from_record(struct flat_event *event, const struct fxt_record *record);

/* Fills all of `record` but its time and thread. Returns false if the type is not that of an FXT
 * event. */
bool flat_event_to_record(const struct flat_event *event, struct fxt_record *record);

/* What Perfetto needs, besides the times, to tie a flow event to the same slices as before. It
 * follows the arguments, in fields of its own. */
struct flow_place {
    uint64_t order; /* among the file's flow events, from 1 */
    bool after_end; /* an end event, and no slice since, comes before it on its thread */
};

void flat_event_add_flow_place(struct flat_event *event, struct flow_place place);

/* Removes those fields and returns their values. Exports of release 0.1 lack them, and give
 * zeros. */
struct flow_place flat_event_take_flow_place(struct flat_event *event);

#endif
