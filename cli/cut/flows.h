/* Chooses the flows that a cut keeps: whole ones, with the slices around each of their events. */
#ifndef CLI_CUT_FLOWS_H
#define CLI_CUT_FLOWS_H

#include "cli/cut/selection.h"

enum { MAX_FLOW_EVENTS = 1 << 19 };

struct flows {
    struct spans points; /* the flow events still in the running */
    struct spans times;  /* of those, as if all on one thread */
    unsigned halvings;   /* of the ids considered, to stay within MAX_FLOW_EVENTS */
    GHashTable *kept;    /* offsets of events */
};

struct flows flows_new(void);
void flows_clear(struct flows *flows);

/* In the first pass, each flow event. */
void flows_note(struct flows *flows, const struct fxt_record *record, uint64_t offset);

/* Leaves the events on selected threads and times. Returns whether there are any. */
bool flows_select(struct flows *flows, struct selection *selection);

/* In another pass, each selected slice that holds a time of interest. `costs` if the slice would
 * stay only for the sake of a flow. */
bool flows_happen_between(struct flows *flows, uint64_t earliest, uint64_t latest);
void flows_bind(struct flows *flows, const struct span *slice, bool costs);

/* Keeps the flows of the longest slices, for at most `quota` events. Returns how many it takes. */
uint64_t flows_choose(struct flows *flows, uint64_t quota);

static inline bool flows_need_slice(struct flows *flows, const struct span *slice)
{
    return spans_touch(&flows->points, slice);
}

static inline bool flows_keep_event(const struct flows *flows, uint64_t offset)
{
    return g_hash_table_contains(flows->kept, GSIZE_TO_POINTER(offset));
}

#endif
