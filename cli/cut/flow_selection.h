/* Chooses the flows that a cut keeps: whole ones, with the slices around each of their events. */
#ifndef CLI_CUT_FLOW_SELECTION_H
#define CLI_CUT_FLOW_SELECTION_H

#include "cli/cut/selection.h"

enum { MAX_FLOW_EVENTS = 1 << 19 };

struct flow_selection {
    struct spans points; /* the flow events that may still be kept */
    struct spans times;  /* their times, as if all were on one thread */
    unsigned halvings;   /* one id in 2^halvings is considered, to fit MAX_FLOW_EVENTS */
    GHashTable *kept;    /* the offsets of the events that were chosen */
};

struct flow_selection flow_selection_new(void);
void flow_selection_clear(struct flow_selection *flows);

/* The first pass calls this for each flow event. */
void flow_selection_note(struct flow_selection *flows, const struct fxt_record *record,
                         uint64_t offset);

/* Excludes the events outside the selected threads and times, and with them their flows. Returns
 * whether any event remains. */
bool flow_selection_restrict(struct flow_selection *flows, struct selection *selection);

/* Returns whether any remaining event lies between these times. */
bool flow_selection_overlaps(struct flow_selection *flows, uint64_t earliest, uint64_t latest);

/* A later pass calls this for each instant and each selected slice around such an event. `costs`
 * says that it would stay only for the sake of a flow. */
void flow_selection_bind(struct flow_selection *flows, const struct span *slice, bool costs);

/* It calls this for each slice that is not selected. An event at its start or end may belong to it,
 * and would pass to another slice. */
void flow_selection_exclude_ends(struct flow_selection *flows, const struct span *slice);

/* Keeps the flows of the longest slices, for at most `quota` events. Returns how many it takes. */
uint64_t flow_selection_choose(struct flow_selection *flows, uint64_t quota);

static inline bool flow_selection_needs_slice(struct flow_selection *flows,
                                              const struct span *slice)
{
    return spans_touch(&flows->points, slice);
}

static inline bool flow_selection_keeps_event(const struct flow_selection *flows, uint64_t offset)
{
    return g_hash_table_contains(flows->kept, GSIZE_TO_POINTER(offset));
}

#endif
