/* Everything that cut must know of a trace before it writes: found in one to three passes. */
#ifndef CLI_CUT_PLAN_H
#define CLI_CUT_PLAN_H

#include "analysis/slices/passes.h"
#include "cli/cut/budget.h"
#include "cli/cut/flow_selection.h"
#include "cli/cut/label_cache.h"
#include "cli/cut/pairs.h"

/* A slice as a pass meets it. */
struct selected_slice {
    struct span span;      /* clipped */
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

struct plan {
    struct selection *selection;
    struct passes *passes;
    struct pairs *pairs;
    struct label_cache labels;
    struct budget budget;
    struct flow_selection flows;
    struct spans early_slices;
    uint64_t events;  /* selected */
    bool keeps_flows; /* all of them, because nothing else is left out */
};

/* The first pass uses `reader`, which must be at the start of `path`. Damage there is a warning:
 * the trace then ends at it. The selection must outlive the plan. */
struct plan *plan_new(struct selection *selection, const char *path);
bool plan_make(struct plan *plan, struct fxt_reader *reader, uint64_t budget, GError **error);
void plan_free(struct plan *plan);

/* A later pass, whose context is the caller's. */
bool plan_read_again(struct plan *plan, const char *activity, const struct pass *pass,
                     GError **error);

/* These say whether something is selected; the last is for a run that is. */
bool plan_selects_range(const struct plan *plan, const struct record_range *range);
bool plan_selects_run(struct plan *plan, const struct fxt_slice_run *run);
bool plan_selects_event(struct plan *plan, const struct fxt_record *event, uint64_t offset,
                        struct selected_slice *slice);

static inline bool plan_selects_event_of_run(struct plan *plan, const struct fxt_slice_run *run,
                                             size_t i, struct selected_slice *slice)
{
    struct selection *selection = plan->selection;
    *slice = (struct selected_slice){{run->thread, fxt_run_start(run, i), fxt_run_end(run, i)},
                                     fxt_run_start(run, i) < selection->from,
                                     0};
    /* Names matter only for the calls that the selection had no room to note. */
    bool named = selection->shortest_call > 0 && label_cache_find(&plan->labels, run, i)->named;
    return selection_clip(selection, &slice->span, named);
}

#endif
