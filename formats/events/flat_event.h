/* An event as CTF and trace.dat see it: a type, named "system:name", and typed fields. This is
 * the one description of how our records look in those formats, for writing and for reading. */
#ifndef FORMATS_EVENTS_FLAT_EVENT_H
#define FORMATS_EVENTS_FLAT_EVENT_H

#include "fxt/record.h"

/* Besides a type for each kind of FXT event, our system has these. */
#define FLAT_SYSTEM "fxtprof"
#define FLAT_LOG "log"             /* message */
#define FLAT_THREAD "thread"       /* pid, process, name: opens each thread */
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

/* Names and texts are borrowed. Fields past the limit are dropped. */
void flat_event_add(struct flat_event *event, struct fxt_argument field);
void flat_event_add_text(struct flat_event *event, const char *name, struct fxt_string text);
void flat_event_add_number(struct flat_event *event, const char *name, enum fxt_argument_type type,
                           uint64_t value);

/* The first field of that name, or NULL. */
const struct fxt_argument *flat_event_field(const struct flat_event *event, const char *name);

/* 0 or empty where there is no such field of a fitting type. */
uint64_t flat_event_number(const struct flat_event *event, const char *name);
struct fxt_string flat_event_text(const struct flat_event *event, const char *name);

/* Flattens an FXT event. A complete event gives its beginning. */
void flat_event_from_record(struct flat_event *event, const struct fxt_record *record);

/* The reverse, filling all but the time and the thread. False for any other type. */
bool flat_event_to_record(const struct flat_event *event, struct fxt_record *record);

#endif
