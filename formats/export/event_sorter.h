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
struct export_track {
    struct fxt_thread thread; /* for a CPU, its number twice */
    bool is_cpu;
    uint32_t index;
    uint64_t first_time;
    unsigned depth;    /* of calls */
    GArray *unmatched; /* begin events that await their end */
};

enum sorted_event_kind { SORTED_ENTER, SORTED_EXIT, SORTED_OTHER };

struct sorted_event {
    enum sorted_event_kind kind;
    uint64_t time;
    const struct export_track *track;

    /* Of a call. An outermost one has depth 0. */
    const struct named_function *function;
    uint64_t start;
    unsigned depth;

    /* Of an event. */
    const struct flat_event *flat;
    uint64_t tid;  /* the thread it happened in; on a CPU's track, perhaps 0 */
    uint64_t lost; /* how many dropped events it reports */
};

enum event_order { EVENTS_BY_TIME, EVENTS_BY_TRACK };

struct event_sorter {
    struct function_table *functions;
    struct task_names names;
    struct origin_reader origin;
    struct omissions omissions;
    uint64_t undated_losses; /* dropped events that no step reports */
    GPtrArray *tracks;       /* by index */
    GHashTable *track_table;
    struct export_track *last_track;
    struct disk_sort *items;
    enum event_order order;
};

/* Tags of the sorter's items; a call's is TAG_CALL plus the index of its function. */
enum { TAG_RECORD, TAG_THREAD, TAG_CALL };

struct event_sorter *event_sorter_new(enum event_order order);
void event_sorter_free(struct event_sorter *sorter);

void event_sorter_add(struct event_sorter *sorter, const struct fxt_record *record);

/* Faster, for a plain call whose function is one of the timeline's. */
void event_sorter_add_call(struct event_sorter *sorter, const struct plain_call *call);

/* Ends the adding, completes the origin and says what `format_name` will lack. */
void event_sorter_close(struct event_sorter *sorter, const char *format_name, GPtrArray *notes);

/* Returns false, with `error` set, to stop. */
typedef bool sorted_event_handler(void *context, const struct sorted_event *event, GError **error);

/* Once, after closing. */
bool event_sorter_replay(struct event_sorter *sorter, enum sched_dialect dialect,
                         sorted_event_handler *handler, void *context, GError **error);

#endif
