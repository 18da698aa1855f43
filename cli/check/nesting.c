#include "cli/check/nesting.h"

#include <inttypes.h>

#include "analysis/slices/nesting_walk.h"
#include "cli/check/flows.h"
#include "cli/term/progress.h"

#define THREAD "thread %" PRIu64

/* A slice's `value` in the walk is the time by which it has to end. That is its own end or, if it
 * awaits an end event, the `value` of the slice around it. */
struct nesting_check {
    struct findings *findings;
    struct flow_check *flows;
    uint64_t levels;
    uint64_t
        cut_short; /* the offset of the outermost slice that the current end event interrupts */
    bool any_too_deep;
    struct fxt_thread too_deep; /* the last thread that was reported as too deep */
    /* Perfetto sees that a complete event is over only at the next slice or end event. Until then
     * it ties flow events to it. This is the outermost such slice; its count is 0 if there is none.
     */
    struct event_stub lingering;
    struct event_stub
        last_flow; /* the last one that was not misplaced like that, since a slice began */
    struct event_stub ignored; /* of the slices that outlast their parent, the one that ends last */
};

static void drop_slice(struct nesting_check *check, const struct nested_slice *slice,
                       const struct event_stub *cause)
{
    findings_repair(check->findings, REPAIR_DROP, slice->stub.offset, 0);
    if (cause && nested_slice_awaits_end(slice))
        findings_repair(check->findings, REPAIR_DROP, cause->offset, 0);
    if (slice->depth < PERFETTO_LEVELS)
        flow_check_drop_slice(check->flows, slice->stub.offset);
}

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
    if (stub->type != FXT_EVENT_INSTANT)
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

/* Returns the first of the open slices that start with `stub` but end before it, or NULL. */
static const struct event_stub *first_child(const struct event_stub *stub,
                                            const struct nested_slice *open)
{
    const struct event_stub *child = NULL;
    for (; open && open->stub.time == stub->time && open->value < stub->end;
         open = nested_slice_parent(open))
        if (!nested_slice_awaits_end(open))
            child = &open->stub;
    return child;
}

static void report_outlasting(struct nesting_check *check, const struct nested_slice *slice,
                              const struct nested_slice *parent)
{
    const struct event_stub *stub = &slice->stub, *child = first_child(stub, parent);
    if (child) {
        findings_add(check->findings, FINDING_NESTING, stub->offset,
                     "this slice on " THREAD " starts with its child at offset %" PRIu64
                     " but is written after it, so Perfetto takes the child for the parent",
                     stub->thread.tid, child->offset);
        findings_repair(check->findings, REPAIR_MOVE, stub->offset, child->offset);
        return;
    }
    report_overlap(check, stub->thread, stub->offset, parent->stub.offset);
    drop_slice(check, slice, NULL);
    if (!fxt_same_thread(check->ignored.thread, stub->thread) || stub->end > check->ignored.end)
        check->ignored = *stub;
}

/* A complete event that outlasts its parent is reported and then ignored. */
static bool enter(void *context, struct nested_slice *slice, const struct nested_slice *parent)
{
    struct nesting_check *check = context;
    const struct event_stub *stub = &slice->stub;
    /* A parent that is past its own limit sets none. It is reported when it is left. */
    uint64_t limit = parent && parent->value > stub->time ? parent->value : UINT64_MAX;
    bool awaits_end = nested_slice_awaits_end(slice);
    check->lingering.count = check->last_flow.count = 0;
    if (parent && !awaits_end && stub->end > limit) {
        report_outlasting(check, slice, parent);
        return false;
    }
    slice->value = awaits_end ? limit : stub->end;
    check_depth(check, slice);
    return true;
}

static void leave_complete(struct nesting_check *check, const struct nested_slice *slice,
                           const struct event_stub *cause)
{
    const struct event_stub *stub = &slice->stub;
    if (!cause || stub->end <= cause->time)
        return;
    check->cut_short = stub->offset;
    if (stub->time == cause->time)
        findings_repair(check->findings, REPAIR_MOVE, cause->offset, stub->offset);
    else
        drop_slice(check, slice, cause);
}

static void leave_begun(struct nesting_check *check, const struct nested_slice *slice,
                        const struct nested_slice *parent, const struct event_stub *end)
{
    const struct event_stub *stub = &slice->stub;
    if (check->cut_short != NO_OFFSET)
        report_overlap(check, stub->thread, check->cut_short, stub->offset);
    check->cut_short = NO_OFFSET;
    if (parent && (end ? end->time : UINT64_MAX) > slice->value) {
        report_overlap(check, stub->thread, stub->offset, parent->stub.offset);
        drop_slice(check, slice, end);
    } else if (!end) {
        findings_add(check->findings, FINDING_WARNING, stub->offset,
                     "this slice on " THREAD " begins but never ends", stub->thread.tid);
    }
}

static void leave(void *context, const struct nested_slice *slice,
                  const struct nested_slice *parent, const struct event_stub *cause)
{
    struct nesting_check *check = context;
    check->lingering.count = 0;
    if (cause && event_stub_is_flow(cause))
        check->lingering = slice->stub;
    if (nested_slice_awaits_end(slice))
        leave_begun(check, slice, parent, cause);
    else
        leave_complete(check, slice, cause);
    if (slice->depth + slice->stub.height > PERFETTO_LEVELS)
        drop_slice(check, slice, cause);
}

static bool is_in_ignored(const struct nesting_check *check, const struct event_stub *event,
                          const struct nested_slice *parent)
{
    const struct event_stub *ignored = &check->ignored;
    return ignored->count > 0 && fxt_same_thread(ignored->thread, event->thread) &&
           event->time <= ignored->end && parent->stub.time <= ignored->time;
}

/* An end event ends the slice for Perfetto too. It must follow any flow event at the slice's very
 * end. */
static void end_lingering(const struct nesting_check *check)
{
    const struct event_stub *slice = &check->lingering, *flow = &check->last_flow;
    findings_repair(check->findings, REPAIR_MAKE_BEGIN, slice->offset, 0);
    findings_repair(check->findings, REPAIR_ADD_END,
                    flow->count > 0 && flow->time == slice->end ? flow->offset : slice->offset,
                    slice->end);
}

static void visit_flow(void *context, const struct event_stub *event,
                       const struct nested_slice *parent)
{
    struct nesting_check *check = context;
    bool can_stay =
        parent && parent->depth < PERFETTO_LEVELS && !is_in_ignored(check, event, parent);
    if (!parent) {
        findings_add(check->findings, FINDING_FLOW, event->offset,
                     "this event of flow %" PRIu64 " is in no slice on " THREAD, event->id,
                     event->thread.tid);
    } else if (check->lingering.count > 0) {
        findings_add(check->findings, FINDING_FLOW, event->offset,
                     "this event of flow %" PRIu64 " is in the slice at offset %" PRIu64
                     ", but Perfetto ties it to a later one that has ended",
                     event->id, parent->stub.offset);
        if (parent->depth + 1 < PERFETTO_LEVELS)
            end_lingering(check);
    } else {
        check->last_flow = *event;
    }
    flow_check_add(check->flows, event, can_stay ? parent->stub.offset : NO_OFFSET);
}

static void report_stray_end(void *context, const struct event_stub *event)
{
    const struct nesting_check *check = context;
    findings_add(check->findings, FINDING_NESTING, event->offset,
                 "this end event on " THREAD " has no begin event", event->thread.tid);
    findings_repair(check->findings, REPAIR_DROP, event->offset, 0);
}

static void show_progress(double share)
{
    cli_progress("checking nesting", share);
}

bool check_nesting(struct disk_sort *stubs, struct findings *findings, uint64_t *levels,
                   GError **error)
{
    struct nesting_check check = {
        .findings = findings, .flows = flow_check_new(findings), .cut_short = NO_OFFSET};
    struct nesting_visitor visitor = {.enter = enter,
                                      .leave = leave,
                                      .flow = visit_flow,
                                      .stray_end = report_stray_end,
                                      .progress = show_progress,
                                      .context = &check};
    bool finished = nesting_walk(stubs, &visitor, NESTING_MAX_DEPTH, error) &&
                    flow_check_finish(check.flows, error);
    flow_check_free(check.flows);
    *levels = check.levels;
    return finished;
}
