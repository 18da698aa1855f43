/* A mark is anything on the timeline that is not a call: a wait, an annotation, a log line. Marks
 * are counted references. */
#ifndef MANAGER_TIMELINE_TIMELINE_EVENT_H
#define MANAGER_TIMELINE_TIMELINE_EVENT_H

#include "fxt/record.h"
#include "manager/timeline/call_ref.h"

/* FXT has records of its own for these, but Perfetto skips them. So the mark is an event, and the
 * archive writes the record as well. */
enum mark_echo {
    ECHO_NONE,
    ECHO_OBJECT, /* its first two arguments are an object's address and name */
    ECHO_LOG,    /* its name is a message */
};

struct mark {
    struct track *track;
    struct pin *inside;    /* the call that it happened in, kept for its sake; may be NULL */
    struct mark *cause;    /* a slice from which an arrow leads to this one; may be NULL */
    GPtrArray *companions; /* marks that are kept with it, and written before it; may be NULL */
    uint32_t surcharge;    /* in events: for those, and for a long text or payload */
    bool written;          /* to the archive */
    enum mark_echo echo;
    struct fxt_record record;
    struct fxt_argument arguments[];
};

/* Copies the record onto the track, inside the call that is open there; so only the track's decoder
 * may call it. Categories and the names of records and arguments are borrowed for the rest of the
 * session (literals, or g_intern_string); values, messages and payloads are copied. */
struct mark *mark_new(struct track *track, const struct fxt_record *record);

/* Copies the names too, and takes over `inside`, which may be NULL. Any thread may call it. */
struct mark *mark_new_copy(struct track *track, struct pin *inside,
                           const struct fxt_record *record);

/* Takes over the reference. Only before the mark is kept. */
void mark_add_companion(struct mark *mark, struct mark *companion);

/* A promise is a companion that stands for a slice which has yet to end. */
struct mark *mark_new_promise(struct track *track);
void mark_keep_promise(struct mark *promise, struct mark *slice);

/* A complete event. */
struct mark *mark_new_slice(struct track *track, const char *category, const char *name,
                            uint64_t start, uint64_t end, const struct fxt_argument *arguments,
                            unsigned argument_count);

struct mark *mark_ref(struct mark *mark);
void mark_unref(void *mark); /* NULL is fine */

/* Where it ends: its own time, unless it is a slice. */
uint64_t mark_end(const struct mark *mark);

#endif
