#include "cli/check/nesting.h"

#include <inttypes.h>

#include "analysis/slices/nesting_walk.h"
#include "cli/term/progress.h"

enum { PERFETTO_LEVELS = 255 };

#define THREAD "thread %" PRIu64

#define NO_OFFSET UINT64_MAX

/* A slice's `value` in the walk is the time by which it has to end. That is its own end or, if it
 * awaits an end event, the `value` of the slice around it. */
struct nesting_check {
    struct findings *findings;
    struct disk_sort *flows;
    uint64_t levels;
    uint64_t
        cut_short; /* the offset of the outermost slice that the current end event interrupts */
    bool any_too_deep;
    struct fxt_thread too_deep; /* the last thread that was reported as too deep */
};

static void report_overlap(struct nesting_check *check, struct fxt_thread thread, uint64_t offset,
                           uint64_t outer_offset)
{
    findings_add(check->findings, FINDING_NESTING, offset,
                 "this slice on " THREAD " starts inside the one at offset %" PRIu64
                 " but ends after it",
                 thread.tid, outer_offset);
}

static void check_depth(struct nesting_check *check, const struct nested_slice *slice)
{
    const struct event_stub *stub = &slice->stub;
    uint64_t levels = slice->depth + stub->height;
    check->levels = MAX(check->levels, levels);
    if (levels <= PERFETTO_LEVELS ||
        (check->any_too_deep && fxt_same_thread(check->too_deep, stub->thread)))
        return;
    findings_add(check->findings, FINDING_DEPTH, stub->offset,
                 "slices on " THREAD " nest deeper than the %d levels that Perfetto shows",
                 stub->thread.tid, PERFETTO_LEVELS);
    check->any_too_deep = true;
    check->too_deep = stub->thread;
}

/* A complete event that outlasts its parent is reported and then ignored. */
static bool enter(void *context, struct nested_slice *slice, const struct nested_slice *parent)
{
    struct nesting_check *check = context;
    const struct event_stub *stub = &slice->stub;
    /* A parent that is past its own limit sets none. It is reported at its end event. */
    uint64_t limit = parent && parent->value > stub->time ? parent->value : UINT64_MAX;
    bool awaits_end = nested_slice_awaits_end(slice);
    if (!parent || awaits_end || stub->end <= limit) {
        slice->value = awaits_end ? limit : stub->end;
        check_depth(check, slice);
        return true;
    }
    if (parent->stub.time == stub->time && !nested_slice_awaits_end(parent))
        findings_add(check->findings, FINDING_NESTING, stub->offset,
                     "this slice on " THREAD " starts with its child at offset %" PRIu64
                     " but is written after it, so Perfetto takes the child for the parent",
                     stub->thread.tid, parent->stub.offset);
    else
        report_overlap(check, stub->thread, stub->offset, parent->stub.offset);
    return false;
}

static void leave(void *context, const struct nested_slice *slice,
                  const struct nested_slice *parent, const struct event_stub *cause)
{
    struct nesting_check *check = context;
    const struct event_stub *stub = &slice->stub;
    if (!nested_slice_awaits_end(slice)) {
        if (cause && stub->end > cause->time)
            check->cut_short = stub->offset;
    } else if (!cause) {
        findings_add(check->findings, FINDING_UNFINISHED, stub->offset,
                     "this slice on " THREAD " begins but never ends", stub->thread.tid);
    } else if (check->cut_short != NO_OFFSET) {
        report_overlap(check, stub->thread, check->cut_short, stub->offset);
        check->cut_short = NO_OFFSET;
    } else if (parent && cause->time > slice->value) {
        report_overlap(check, stub->thread, stub->offset, parent->stub.offset);
    }
}

static void visit_flow(void *context, const struct event_stub *event,
                       const struct nested_slice *parent)
{
    struct nesting_check *check = context;
    if (!parent)
        findings_add(check->findings, FINDING_FLOW, event->offset,
                     "this event of flow %" PRIu64 " is in no slice on " THREAD, event->id,
                     event->thread.tid);
    disk_sort_add(check->flows, event);
}

static void report_stray_end(void *context, const struct event_stub *event)
{
    const struct nesting_check *check = context;
    findings_add(check->findings, FINDING_NESTING, event->offset,
                 "this end event on " THREAD " has no begin event", event->thread.tid);
}

static void show_progress(double share)
{
    cli_progress("checking nesting", share);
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
    struct nesting_check check = {
        .findings = findings, .flows = event_stub_sorter_by_id(), .cut_short = NO_OFFSET};
    struct nesting_visitor visitor = {.enter = enter,
                                      .leave = leave,
                                      .flow = visit_flow,
                                      .stray_end = report_stray_end,
                                      .progress = show_progress,
                                      .context = &check};
    GError *failure = NULL;
    if (nesting_walk(stubs, &visitor, NESTING_MAX_DEPTH, &failure))
        check_flows(check.flows, findings, &failure);
    disk_sort_free(check.flows);
    *levels = check.levels;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
