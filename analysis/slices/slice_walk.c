/* Turns the nesting walk over a slice_set into slices with a start and an end, and counts those
 * that do not nest. */
#include "analysis/slices/nesting_walk.h"
#include "analysis/slices/slices.h"

struct set_walk {
    struct slice_set *set;
    const struct slice_visitor *visitor;
    uint64_t entered;
};

/* The walk's `value` is the slice's number. */
static struct slice slice_of(const struct nested_slice *nested, uint64_t end)
{
    const struct event_stub *stub = &nested->stub;
    return (struct slice){.thread = stub->index.thread,
                          .label = stub->index.label,
                          .depth = nested->depth,
                          .number = nested->value,
                          .start = stub->time,
                          .end = end};
}

static uint64_t end_of(const struct nested_slice *nested, uint64_t now)
{
    return nested_slice_awaits_end(nested) ? now : nested->stub.end;
}

static bool enter(void *context, struct nested_slice *nested,
                  const struct nested_slice *parent G_GNUC_UNUSED)
{
    struct set_walk *walk = context;
    nested->value = walk->entered++;
    struct slice slice = slice_of(nested, 0);
    if (walk->visitor->enter)
        walk->visitor->enter(walk->visitor->context, &slice);
    return true;
}

static void leave(void *context, const struct nested_slice *nested,
                  const struct nested_slice *parent, const struct event_stub *cause)
{
    struct set_walk *walk = context;
    uint64_t now = cause ? cause->time : walk->set->end_ns;
    struct slice slice = slice_of(nested, end_of(nested, now));
    walk->set->unfinished += !cause && nested_slice_awaits_end(nested);
    walk->set->overlapping += parent && slice.end > end_of(parent, now);
    if (walk->visitor->leave)
        walk->visitor->leave(walk->visitor->context, &slice);
}

static void visit_flow(void *context, const struct event_stub *event,
                       const struct nested_slice *parent)
{
    const struct slice_visitor *visitor = ((struct set_walk *)context)->visitor;
    if (parent && visitor->flow)
        visitor->flow(visitor->context, event->id, event->time,
                      event->type == FXT_EVENT_FLOW_BEGIN);
}

static void count_stray_end(void *context, const struct event_stub *event G_GNUC_UNUSED)
{
    ((struct set_walk *)context)->set->stray_ends++;
}

bool slice_set_walk(struct slice_set *set, const struct slice_visitor *visitor,
                    progress_handler *on_progress, GError **error)
{
    struct set_walk walk = {.set = set, .visitor = visitor};
    struct nesting_visitor nesting = {.enter = enter,
                                      .leave = leave,
                                      .flow = visit_flow,
                                      .stray_end = count_stray_end,
                                      .progress = on_progress,
                                      .context = &walk};
    return nesting_walk(set->stubs, &nesting, SLICES_MAX_DEPTH, error);
}
