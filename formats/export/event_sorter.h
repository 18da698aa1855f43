/* FXT takes events in any order and a slice as one record. CTF and trace.dat want time order,
 * with an entry and an exit. A timeline takes the one and plays the other, sorting on disk. */
#ifndef FORMATS_EXPORT_EVENT_SORTER_H
#define FORMATS_EXPORT_EVENT_SORTER_H

#include "formats/events/function_table.h"
#include "formats/events/origin.h"
#include "formats/events/sched_event.h"
#include "formats/export/omissions.h"
#include "formats/util/note_list.h"

/* A thread, or a CPU with its scheduling events. */
struct track {
    struct fxt_thread thread; /* for a CPU, its number twice */
    bool is_cpu;
    uint32_t index;
    uint64_t first_time;
    unsigned depth;    /* of calls */
    GArray *unmatched; /* begin events that await their end */
};

enum step_kind { STEP_ENTER, STEP_EXIT, STEP_EVENT };

struct step {
    enum step_kind kind;
    uint64_t time;
    const struct track *track;

    /* Of a call. An outermost one has depth 0. */
    const struct function *function;
    uint64_t start;
    unsigned depth;

    /* Of an event. */
    const struct flat_event *event;
    uint64_t tid;  /* the thread it happened in; on a CPU's track, perhaps 0 */
    uint64_t lost; /* how many dropped events it reports */
};

enum timeline_order { TIMELINE_BY_TIME, TIMELINE_BY_TRACK };

struct timeline {
    struct functions *functions;
    struct names names;
    struct origin_reader origin;
    struct omissions omissions;
    uint64_t undated_losses; /* dropped events that no step reports */
    GPtrArray *tracks;       /* by index */
    GHashTable *track_table;
    struct track *last_track;
    struct time_sorter *sorter;
    enum timeline_order order;
};

/* Tags of the sorter's items; a call's is TAG_CALL plus the index of its function. */
enum { TAG_RECORD, TAG_THREAD, TAG_CALL };

struct timeline *timeline_new(enum timeline_order order, GError **error);
void timeline_free(struct timeline *timeline);

void timeline_add(struct timeline *timeline, const struct fxt_record *record);

/* Faster, for a plain call whose function is one of the timeline's. */
void timeline_add_call(struct timeline *timeline, const struct call *call);

/* Ends the adding, completes the origin and says what `format_name` will lack. */
void timeline_close(struct timeline *timeline, const char *format_name, GPtrArray *notes);

/* Returns false, with `error` set, to stop. */
typedef bool step_handler(void *context, const struct step *step, GError **error);

/* Once, after closing. */
bool timeline_play(struct timeline *timeline, enum sched_dialect dialect, step_handler *handler,
                   void *context, GError **error);

#endif
