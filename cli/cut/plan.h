/* What cut must know of a trace before it writes. Finding it out takes a few passes. */
#ifndef CLI_CUT_PLAN_H
#define CLI_CUT_PLAN_H

#include "analysis/slices/passes.h"
#include "cli/cut/budget.h"
#include "cli/cut/flow_selection.h"
#include "cli/cut/label_cache.h"
#include "cli/cut/pairs.h"

/* A slice that the selection includes. */
struct selected_slice {
    struct span span;      /* clipped to the selected time */
    bool starts_early;     /* before the selected time */
    uint64_t begin_offset; /* if it is a begin or end event: shared by the two */
};

/* Clipping gives all slices that start early the same start, and Perfetto nests those in the order
 * of the file. So they are set aside, to be written first and outermost first. */
struct early_slice {
    struct span original;
    struct selected_slice slice;
    struct fxt_record *event;
};

struct cut_plan {
    struct selection *selection;
    struct passes *passes;
    struct pairs *pairs;
    struct label_cache labels;
    struct budget budget;
    struct flow_selection flows;
    struct spans early_slices;
    struct tie_search *ties;         /* during a pass that needs it */
    struct profile_decoder *decoder; /* during the first pass */
    struct profile *profile;         /* to write in place of the stored one, or NULL */
    uint64_t events;                 /* the number of selected events */
    bool keeps_flows;                /* every flow stays, because nothing else is left out */
};

/* `selection` and `path` must outlive the plan. */
struct cut_plan *cut_plan_new(struct selection *selection, const char *path);

/* Reads the trace and decides what stays within `budget` events. The first pass uses `reader`,
 * which must be at the start of the file. Damage gives a warning, and the trace is taken to end
 * there. */
bool cut_plan_make(struct cut_plan *plan, struct fxt_reader *reader, uint64_t budget,
                   GError **error);

/* Does not free the selection. */
void cut_plan_free(struct cut_plan *plan);

/* Makes another pass over the trace, during which cut_plan_selects_event may be called. */
bool cut_plan_read_again(struct cut_plan *plan, const char *activity, const struct pass *pass,
                         GError **error);

/* These two return false if nothing in the range or the run is selected. */
bool cut_plan_selects_range(const struct cut_plan *plan, const struct record_range *range);
bool cut_plan_selects_run(struct cut_plan *plan, const struct fxt_slice_run *run);

/* Returns whether the slice of a begin, end or complete event, or the span of an asynchronous one,
 * is selected. If so, it fills in `slice`. If not, it fills in the span where it can, which may
 * then be clipped. */
bool cut_plan_selects_event(struct cut_plan *plan, const struct fxt_record *event, uint64_t offset,
                            struct selected_slice *slice);

/* The same for event number `i` of a run that cut_plan_selects_run has accepted. */
static inline bool cut_plan_selects_event_of_run(struct cut_plan *plan,
                                                 const struct fxt_slice_run *run, size_t i,
                                                 struct selected_slice *slice)
{
    struct selection *selection = plan->selection;
    *slice = (struct selected_slice){{run->thread, fxt_run_start(run, i), fxt_run_end(run, i)},
                                     fxt_run_start(run, i) < selection->from,
                                     0};
    /* The name matters only for the calls that were too short for the selection to remember. */
    bool named = selection->shortest_call > 0 && label_cache_find(&plan->labels, run, i)->named;
    return selection_clip(selection, &slice->span, named);
}

#endif
