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

static void note_depth(struct walk *walk, const struct event_stub *stub)
{
    uint64_t levels = walk->stack->len + stub->height;
    walk->levels = MAX(walk->levels, levels);
    if (levels > PERFETTO_LEVELS && !walk->too_deep)
        findings_add(walk->findings, FINDING_DEPTH, stub->offset,
                     "slices on " THREAD " nest deeper than the %d levels that Perfetto shows",
                     walk->thread.tid, PERFETTO_LEVELS);
    walk->too_deep |= levels > PERFETTO_LEVELS;
}

static void enter(struct walk *walk, const struct event_stub *stub)
{
    const struct open_slice *outer = innermost(walk);
    /* A begun slice that has outlasted its own parent is reported when it ends. */
    uint64_t limit = outer && outer->limit > stub->time ? outer->limit : UINT64_MAX;
    bool awaits_end = stub->type == FXT_EVENT_BEGIN;
    if (outer && !awaits_end && stub->end > limit) {
        if (outer->start == stub->time && !outer->awaits_end)
            findings_add(walk->findings, FINDING_NESTING, stub->offset,
                         "this slice on " THREAD " starts with its child at offset %" PRIu64
                         " but is written after it, so Perfetto takes the child for the parent",
                         walk->thread.tid, outer->offset);
        else
            report_overlap(walk, stub->offset, outer->offset);
        return;
    }
    note_depth(walk, stub);
    struct open_slice open = {stub->time, stub->offset, awaits_end ? limit : stub->end, awaits_end};
    g_array_append_val(walk->stack, open);
    walk->awaiting += awaits_end;
}

static void end_begun_slice(struct walk *walk, const struct event_stub *stub)
{
    if (walk->awaiting == 0) {
        findings_add(walk->findings, FINDING_NESTING, stub->offset,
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
    else if (stub->time > begun.limit)
        report_overlap(walk, begun.offset, innermost(walk)->offset);
}

static void visit(struct walk *walk, const struct event_stub *stub)
{
    if (!fxt_same_thread(stub->thread, walk->thread))
        leave_thread(walk);
    walk->thread = stub->thread;
    /* A slice does not hold one that starts where it ends, but a flow there is still its own. */
    bool is_flow = stub->type >= FXT_EVENT_FLOW_BEGIN;
    leave_those_ended_before(walk, stub->time + !is_flow);
    if (stub->type == FXT_EVENT_END) {
        end_begun_slice(walk, stub);
    } else if (!is_flow) {
        enter(walk, stub);
    } else {
        if (!innermost(walk))
            findings_add(walk->findings, FINDING_FLOW, stub->offset,
                         "this event of flow %" PRIu64 " is in no slice on " THREAD, stub->id,
                         walk->thread.tid);
        disk_sort_add(walk->flows, stub);
    }
}

static void check_flows(struct disk_sort *flows, struct findings *findings, GError **error)
{
    struct event_stub begun = {0}; /* its count is 0 while no flow is under way */
    for (;;) {
        const struct event_stub *stub = disk_sort_next(flows, error);
        if (begun.count && (!stub || stub->id != begun.id)) {
            findings_add(findings, FINDING_FLOW, begun.offset,
                         "flow %" PRIu64 " begins but never ends", begun.id);
            begun.count = 0;
        }
        if (!stub)
            return;
        if (stub->type != FXT_EVENT_FLOW_BEGIN && !begun.count)
            findings_add(findings, FINDING_FLOW, stub->offset,
                         "flow %" PRIu64 " %s without having begun", stub->id,
                         stub->type == FXT_EVENT_FLOW_END ? "ends" : "takes a step");
        else if (stub->type == FXT_EVENT_FLOW_BEGIN && begun.count)
            findings_add(findings, FINDING_FLOW, stub->offset,
                         "flow %" PRIu64 " begins again before it has ended", stub->id);
        else if (stub->type == FXT_EVENT_FLOW_BEGIN)
            begun = *stub;
        else if (stub->type == FXT_EVENT_FLOW_END)
            begun.count = 0;
    }
}

bool check_nesting(struct disk_sort *stubs, struct findings *findings, uint64_t *levels,
                   GError **error)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct open_slice));
    struct walk walk = {.findings = findings, .flows = event_stub_sorter_by_id(), .stack = stack};
    GError *failure = NULL;
    const struct event_stub *stub;
    for (unsigned count = 1; !failure && (stub = disk_sort_next(stubs, &failure)); count++) {
        visit(&walk, stub);
        if (count % 4096 == 0)
            cli_progress("checking nesting", disk_sort_progress(stubs));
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
