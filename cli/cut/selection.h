/* The part of a trace that the user asked for: by time, thread, process and function. */
#ifndef CLI_CUT_SELECTION_H
#define CLI_CUT_SELECTION_H

#include "cli/common/patterns.h"
#include "cli/cut/spans.h"
#include "fxt/read/slice_run.h"

struct selection {
    /* The caller sets these before selection_init. Each option is NULL for "any".
     * `threads` and `processes` may also hold numeric ids. */
    uint64_t from, to;
    bool absolute; /* otherwise the times count from the trace's first event */
    struct pattern_option *threads, *processes, *functions;

    GHashTable *thread_names, *process_names, *owners; /* by id; an owner is a thread's process */
    GHashTable *selected_threads;                      /* caches selection_has_thread */
    struct spans calls;                                /* the outermost calls of `functions` */
    uint64_t
        shortest_call; /* shorter calls did not fit in `calls`, so their callees are left out */
};

/* These create and free the members that the caller does not set. */
void selection_init(struct selection *selection);
void selection_clear(struct selection *selection);

/* Whether it leaves anything out. */
bool selection_is_partial(const struct selection *selection);

/* These return whether a slice matches `functions`. They return false if there are none. */
bool selection_matches_event(const struct selection *selection, const struct fxt_record *event);
bool selection_matches_template(const struct selection *selection,
                                const struct fxt_slice_template *slice);

/* The first pass calls these for each record, and for each slice that matches `functions`. */
void selection_learn_record(struct selection *selection, const struct fxt_record *record);
void selection_learn_call(struct selection *selection, const struct span *call);

/* Call it after the first pass and before the functions below. It turns relative times into
 * absolute ones, given the time of the trace's first event. */
void selection_resolve(struct selection *selection, uint64_t first_time);

bool selection_has_thread(struct selection *selection, struct fxt_thread thread);

/* The same, for a thread whose pid may be 0 because its record does not give one. */
bool selection_has_tid(struct selection *selection, struct fxt_thread thread);

/* Whether a record that is not a slice's event is selected. */
bool selection_has_record(struct selection *selection, const struct fxt_record *record);

/* Returns whether a slice on a selected thread is selected, and clips it to the selected time.
 * `named` says whether it matches `functions`. */
static inline bool selection_clip(struct selection *selection, struct span *slice, bool named)
{
    if (slice->start > selection->to || slice->end < selection->from)
        return false;
    if (selection->functions && !named) {
        const struct span *call = spans_find(&selection->calls, slice->thread, slice->end);
        if (!call || call->start > slice->start)
            return false;
    }
    bool had_length = slice->end > slice->start;
    slice->start = MAX(slice->start, selection->from);
    slice->end = MIN(slice->end, selection->to);
    return slice->end > slice->start || !had_length;
}

#endif
