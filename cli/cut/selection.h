/* The part of a trace that the user asked for: by time, thread, process and function. */
#ifndef CLI_CUT_SELECTION_H
#define CLI_CUT_SELECTION_H

#include "cli/cut/spans.h"

struct selection {
    /* Set by the caller. Each list is NULL for "any", or holds patterns and, for the first two,
     * numeric ids. */
    uint64_t from, to;
    bool absolute; /* otherwise the times count from the trace's first event */
    char **threads, **processes, **functions;

    GHashTable *thread_names, *process_names, *owners; /* by id; an owner is a thread's process */
    GHashTable *selected_threads;                      /* on threads */
    struct spans calls;                                /* the outermost, of those functions */
    uint64_t shortest_call; /* shorter ones had no room there, so what they hold is left out */
};

void selection_init(struct selection *selection);
void selection_clear(struct selection *selection);

/* Whether it leaves anything out. */
bool selection_is_partial(const struct selection *selection);

bool selection_names_function(const struct selection *selection, struct fxt_string name);

/* The first pass shows it each record, and each slice that it names. */
void selection_learn_record(struct selection *selection, const struct fxt_record *record);
void selection_learn_call(struct selection *selection, const struct span *call);

/* After that pass, and before the questions below. */
void selection_resolve(struct selection *selection, uint64_t first_time);

bool selection_has_thread(struct selection *selection, struct fxt_thread thread);

/* For any record but a slice. */
bool selection_has_record(struct selection *selection, const struct fxt_record *record);

/* For a slice on a selected thread; `named` as selection_names_function says. Clips the slice. */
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
