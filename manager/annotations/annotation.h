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

/* Adds the arguments, id and name that the body holds. Returns false if it is malformed. */
bool annotation_read(struct annotation *annotation, struct fxt_bytes body);

/* An argument replaces any other of the same name. Past FXT_MAX_ARGUMENTS, new ones are left
 * out. */
void annotation_add(struct annotation *annotation, struct fxt_argument argument);
void annotation_add_flag(struct annotation *annotation, const char *name);

/* The id that the program gave, as an argument. The records get other ids, which are unique. */
struct fxt_argument annotation_id_argument(const char *name, uint64_t id);

/* Adds that as the last argument. Returns false if there is no room, or the name is taken. */
bool annotation_add_id(struct annotation *annotation, const char *name);

/* The annotation as a record that borrows from it. A complete event gets a length of 0. */
struct fxt_record annotation_record(const struct annotation *annotation, enum fxt_event_type type,
                                    uint64_t time);

/* The same as a new timeline event, at the track's time and inside its open call. */
struct timeline_event *annotation_event(const struct annotation *annotation,
                                        enum fxt_event_type type, struct track *track);

#endif
