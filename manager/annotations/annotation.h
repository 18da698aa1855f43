/* One event from fxtprof.h, decoded. It borrows from the bytes that it was decoded from. */
#ifndef MANAGER_ANNOTATIONS_ANNOTATION_H
#define MANAGER_ANNOTATIONS_ANNOTATION_H

#include "manager/annotations/labels.h"
#include "manager/timeline/timeline_event.h"

struct annotation {
    struct label *label;
    struct fxt_string name;
    uint64_t id;
    unsigned count;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
};

void annotation_init(struct annotation *annotation, struct label *label);

/* Adds what the body holds; false if that is malformed. */
bool annotation_read(struct annotation *annotation, struct fxt_bytes body);

/* Replaces an argument of the same name. One too many is left out. */
void annotation_add(struct annotation *annotation, struct fxt_argument argument);
void annotation_add_flag(struct annotation *annotation, const char *name);

/* The annotation as an event; a complete one has no length yet. */
struct fxt_record annotation_record(const struct annotation *annotation, enum fxt_event_type type,
                                    uint64_t time);

/* That event, at the track's time and inside its open call. */
struct timeline_event *annotation_event(const struct annotation *annotation,
                                        enum fxt_event_type type, struct track *track);

#endif
