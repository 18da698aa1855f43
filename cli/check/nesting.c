#include "cli/check/nesting.h"

#include <inttypes.h>

#include "cli/term/progress.h"

enum { PERFETTO_LEVELS = 255 };

#define THREAD "thread %" PRIu64

struct open_slice {
    uint64_t start, offset;
    uint64_t limit; /* its end, or, if it awaits an end event, that of the slice around it */
    bool awaits_end;
};

struct walk {
    struct findings *findings;
    struct disk_sort *flows;
    struct fxt_thread thread;
    GArray *stack;
    unsigned awaiting;
    bool too_deep;
    uint64_t levels;
};

static const struct open_slice *innermost(const struct walk *walk)
{
    GArray *stack = walk->stack;
    return stack->len ? &g_array_index(stack, struct open_slice, stack->len - 1) : NULL;
}

static void leave(struct walk *walk)
{
    walk->awaiting -= innermost(walk)->awaits_end;
    g_array_set_size(walk->stack, walk->stack->len - 1);
}

static void leave_those_ended_before(struct walk *walk, uint64_t time)
{
    for (const struct open_slice *open;
         (open = innermost(walk)) && !open->awaits_end && open->limit < time;)
        leave(walk);
}

static void leave_thread(struct walk *walk)
{
    for (const struct open_slice *open; (open = innermost(walk)); leave(walk))
        if (open->awaits_end)
            findings_add(walk->findings, FINDING_UNFINISHED, open->offset,
                         "this slice on " THREAD " begins but never ends", walk->thread.tid);
    walk->too_deep = false;
}

static void report_overlap(struct walk *walk, uint64_t offset, uint64_t outer_offset)
{
    findings_add(walk->findings, FINDING_NESTING, offset,
                 "this slice on " THREAD " starts inside the one at offset %" PRIu64
                 " but ends after it",
                 walk->thread.tid, outer_offset);
}

static void note_depth(struct walk *walk, const struct mark *mark)
{
    uint64_t levels = walk->stack->len + mark->height;
    walk->levels = MAX(walk->levels, levels);
    if (levels > PERFETTO_LEVELS && !walk->too_deep)
        findings_add(walk->findings, FINDING_DEPTH, mark->offset,
                     "slices on " THREAD " nest deeper than the %d levels that Perfetto shows",
                     walk->thread.tid, PERFETTO_LEVELS);
    walk->too_deep |= levels > PERFETTO_LEVELS;
}

static void enter(struct walk *walk, const struct mark *mark)
{
    const struct open_slice *outer = innermost(walk);
    /* A begun slice that has outlasted its own parent is reported when it ends. */
    uint64_t limit = outer && outer->limit > mark->time ? outer->limit : UINT64_MAX;
    bool awaits_end = mark->type == FXT_EVENT_BEGIN;
    if (outer && !awaits_end && mark->end > limit) {
        if (outer->start == mark->time && !outer->awaits_end)
            findings_add(walk->findings, FINDING_NESTING, mark->offset,
                         "this slice on " THREAD " starts with its child at offset %" PRIu64
                         " but is written after it, so Perfetto takes the child for the parent",
                         walk->thread.tid, outer->offset);
        else
            report_overlap(walk, mark->offset, outer->offset);
        return;
    }
    note_depth(walk, mark);
    struct open_slice open = {mark->time, mark->offset, awaits_end ? limit : mark->end, awaits_end};
    g_array_append_val(walk->stack, open);
    walk->awaiting += awaits_end;
}

static void end_begun_slice(struct walk *walk, const struct mark *mark)
{
    if (walk->awaiting == 0) {
        findings_add(walk->findings, FINDING_NESTING, mark->offset,
                     "this end event on " THREAD " has no begin event", walk->thread.tid);
        return;
    }
    uint64_t outlasting = UINT64_MAX;
    for (; !innermost(walk)->awaits_end; leave(walk))
        outlasting = innermost(walk)->offset;
    struct open_slice begun = *innermost(walk);
    leave(walk);
    if (outlasting != UINT64_MAX)
        report_overlap(walk, outlasting, begun.offset);
    else if (mark->time > begun.limit)
        report_overlap(walk, begun.offset, innermost(walk)->offset);
}

static void visit(struct walk *walk, const struct mark *mark)
{
    if (!fxt_same_thread(mark->thread, walk->thread))
        leave_thread(walk);
    walk->thread = mark->thread;
    /* A slice does not hold one that starts where it ends, but a flow there is still its own. */
    bool is_flow = mark->type >= FXT_EVENT_FLOW_BEGIN;
    leave_those_ended_before(walk, mark->time + !is_flow);
    if (mark->type == FXT_EVENT_END) {
        end_begun_slice(walk, mark);
    } else if (!is_flow) {
        enter(walk, mark);
    } else {
        if (!innermost(walk))
            findings_add(walk->findings, FINDING_FLOW, mark->offset,
                         "this event of flow %" PRIu64 " is in no slice on " THREAD, mark->id,
                         walk->thread.tid);
        disk_sort_add(walk->flows, mark);
    }
}

static void check_flows(struct disk_sort *flows, struct findings *findings, GError **error)
{
    struct mark begun = {0}; /* its count is 0 while no flow is under way */
    for (;;) {
        const struct mark *mark = disk_sort_next(flows, error);
        if (begun.count && (!mark || mark->id != begun.id)) {
            findings_add(findings, FINDING_FLOW, begun.offset,
                         "flow %" PRIu64 " begins but never ends", begun.id);
            begun.count = 0;
        }
        if (!mark)
            return;
        if (mark->type != FXT_EVENT_FLOW_BEGIN && !begun.count)
            findings_add(findings, FINDING_FLOW, mark->offset,
                         "flow %" PRIu64 " %s without having begun", mark->id,
                         mark->type == FXT_EVENT_FLOW_END ? "ends" : "takes a step");
        else if (mark->type == FXT_EVENT_FLOW_BEGIN && begun.count)
            findings_add(findings, FINDING_FLOW, mark->offset,
                         "flow %" PRIu64 " begins again before it has ended", mark->id);
        else if (mark->type == FXT_EVENT_FLOW_BEGIN)
            begun = *mark;
        else if (mark->type == FXT_EVENT_FLOW_END)
            begun.count = 0;
    }
}

bool check_nesting(struct disk_sort *marks, struct findings *findings, uint64_t *levels,
                   GError **error)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct open_slice));
    struct walk walk = {.findings = findings, .flows = mark_sorter_by_id(), .stack = stack};
    GError *failure = NULL;
    const struct mark *mark;
    for (unsigned count = 1; !failure && (mark = disk_sort_next(marks, &failure)); count++) {
        visit(&walk, mark);
        if (count % 4096 == 0)
            cli_progress("checking nesting", disk_sort_progress(marks));
        if (stack->len > MAX_LEVELS)
            set_depth_error(&failure);
    }
    if (!failure) {
        leave_thread(&walk);
        check_flows(walk.flows, findings, &failure);
    }
    disk_sort_free(walk.flows);
    *levels = walk.levels;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
