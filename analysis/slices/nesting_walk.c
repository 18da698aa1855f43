#include "analysis/slices/nesting_walk.h"

enum { PROGRESS_INTERVAL = 4096 };

struct walk {
    const struct nesting_visitor *visitor;
    struct nested_slice *stack;
    unsigned depth, capacity;
    unsigned awaiting; /* the slices on the stack that await an end event */
};

static const struct nested_slice *innermost(const struct walk *walk)
{
    return walk->depth ? &walk->stack[walk->depth - 1] : NULL;
}

/* Returns false if the visitor ignores the slice. */
static bool enter(struct walk *walk, const struct event_stub *stub)
{
    if (walk->depth == walk->capacity) {
        walk->capacity = 2 * walk->capacity + 64;
        walk->stack = g_renew(struct nested_slice, walk->stack, walk->capacity);
    }
    const struct nesting_visitor *visitor = walk->visitor;
    struct nested_slice *slice = &walk->stack[walk->depth];
    *slice = (struct nested_slice){.stub = *stub, .depth = walk->depth};
    if (visitor->enter && !visitor->enter(visitor->context, slice, innermost(walk)))
        return false;
    walk->depth++;
    walk->awaiting += nested_slice_awaits_end(slice);
    return true;
}

static void leave(struct walk *walk, const struct event_stub *cause)
{
    const struct nested_slice *slice = &walk->stack[--walk->depth];
    walk->awaiting -= nested_slice_awaits_end(slice);
    if (walk->visitor->leave)
        walk->visitor->leave(walk->visitor->context, slice, innermost(walk), cause);
}

static void leave_thread(struct walk *walk)
{
    while (walk->depth > 0)
        leave(walk, NULL);
}

static bool is_over_at(const struct nested_slice *slice, const struct event_stub *stub)
{
    if (nested_slice_awaits_end(slice))
        return false;
    return event_stub_is_flow(stub) ? slice->stub.end < stub->time : slice->stub.end <= stub->time;
}

static void visit_end(struct walk *walk, const struct event_stub *stub)
{
    if (walk->awaiting > 0) {
        for (unsigned awaiting = walk->awaiting; walk->awaiting == awaiting;)
            leave(walk, stub);
    } else if (walk->visitor->stray_end) {
        walk->visitor->stray_end(walk->visitor->context, stub);
    }
}

static void visit(struct walk *walk, const struct event_stub *stub)
{
    if (walk->depth > 0 && !fxt_same_thread(walk->stack[0].stub.thread, stub->thread))
        leave_thread(walk);
    while (walk->depth > 0 && is_over_at(innermost(walk), stub))
        leave(walk, stub);

    if (stub->type == FXT_EVENT_END) {
        visit_end(walk, stub);
    } else if (event_stub_is_flow(stub)) {
        if (walk->visitor->flow)
            walk->visitor->flow(walk->visitor->context, stub, innermost(walk));
    } else if (enter(walk, stub) && stub->type == FXT_EVENT_ASYNC_BEGIN) {
        leave(walk, stub);
    }
}

bool nesting_walk(struct disk_sort *stubs, const struct nesting_visitor *visitor,
                  unsigned max_depth, GError **error)
{
    struct walk walk = {.visitor = visitor};
    GError *failure = NULL;
    const struct event_stub *stub;
    for (unsigned count = 1; !failure && (stub = disk_sort_next(stubs, &failure)); count++) {
        visit(&walk, stub);
        if (visitor->progress && count % PROGRESS_INTERVAL == 0)
            visitor->progress(disk_sort_progress(stubs));
        if (walk.depth > max_depth)
            g_set_error(&failure, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                        "slices nest deeper than the limit of %u: are their end events missing?",
                        max_depth);
    }
    if (failure)
        g_propagate_error(error, failure);
    else
        leave_thread(&walk);
    g_free(walk.stack);
    return !failure;
}
