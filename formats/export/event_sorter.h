/* FXT allows events in any order, and stores a slice as one record. CTF and trace.dat need time
 * order, and a separate entry and exit. An event sorter takes FXT records, sorts them on disk and
 * replays them in that form. */
#ifndef FORMATS_EXPORT_EVENT_SORTER_H
#define FORMATS_EXPORT_EVENT_SORTER_H

#include "formats/events/function_table.h"
#include "formats/events/origin.h"
#include "formats/events/sched_event.h"
#include "formats/export/omissions.h"
#include "formats/export/tie_group.h"
#include "formats/util/note_list.h"

/* A thread, or a CPU with its scheduling events. */
struct export_track {
    struct fxt_thread thread; /* for a CPU, its number twice */
    bool is_cpu;
    bool is_interleaved; /* its events are replayed among those of other tracks, by time */
    uint32_t index;
    uint64_t first_time;

    /* The state of the replay. */
    bool is_described;
    bool after_end;    /* as in struct flow_place */
    unsigned depth;    /* of calls */
    GArray *unmatched; /* begin events that await their end */
    GArray *ending;    /* complete slices that end at the present time, the innermost last */
    struct track_ties ties;
};

enum sorted_event_kind { SORTED_ENTER, SORTED_EXIT, SORTED_OTHER };

struct sorted_event {
    enum sorted_event_kind kind;
    uint64_t time;
    const struct export_track *track;

    /* These are set for an entry or exit. An outermost call has depth 0. */
    const struct named_function *function;
    uint64_t start;
    unsigned depth;

    /* These are set for other events, and `tid` for calls too. */
    const struct flat_event *flat;
    uint64_t tid;  /* the thread it happened in; on a CPU's track, perhaps 0 */
    uint64_t lost; /* how many dropped events it reports */
};

/* By track, each CPU and each of the first MAX_SEPARATE_THREADS threads comes whole, before the
 * next. The other threads follow together, by time. */
enum event_order { EVENTS_BY_TIME, EVENTS_BY_TRACK };
enum { MAX_SEPARATE_THREADS = 256 };

struct event_sorter {
    struct function_table *functions;
    struct task_names names;
    struct origin_reader origin;
    struct omissions omissions;
    uint64_t undated_losses; /* dropped events whose time is not known */
    GPtrArray *tracks;       /* by index */
    GHashTable *track_table;
    struct export_track *last_track;
    struct disk_sort *separate, *interleaved; /* of timed items */
    uint64_t thread_count, flow_count;
    uint64_t scheduling_time, scheduling_ties; /* of the last scheduling record */
    enum event_order order;
};

/* The tags of the timed items. A call's is TAG_CALL plus the index of its function. TAG_THREAD
 * stands for a thread that has no events. In the item of a flow event or a scheduling record, `end`
 * is its order. */
enum { TAG_RECORD, TAG_THREAD, TAG_CALL };

struct event_sorter *event_sorter_new(enum event_order order);
void event_sorter_free(struct event_sorter *sorter);

void event_sorter_add(struct event_sorter *sorter, const struct fxt_record *record);

/* A faster way to add a plain call. Its function must come from the sorter's `functions`. */
void event_sorter_add_call(struct event_sorter *sorter, const struct plain_call *call);

/* Call it after the last record. It completes `origin`, and adds a note about what the format
 * cannot hold. */
void event_sorter_close(struct event_sorter *sorter, const char *format_name, GPtrArray *notes);

/* A handler returns false, with `error` set, to stop the replay. */
typedef bool sorted_event_handler(void *context, const struct sorted_event *event, GError **error);

/* Passes each event to `handler`, in order. Call it once, after event_sorter_close(). */
bool event_sorter_replay(struct event_sorter *sorter, enum sched_dialect dialect,
                         sorted_event_handler *handler, void *context, GError **error);

#endif
