#include "analysis/profile/profile.h"
#include "analysis/slices/slice_mark.h"
#include "analysis/slices/slices.h"
#include "analysis/slices/sorter.h"

enum { PROGRESS_INTERVAL = 1 << 16 };

struct open_slice {
    struct slice slice;
    bool awaits_end; /* it came from a begin event */
};

struct walk {
    struct slice_set *set;
    const struct slice_visitor *visitor;
    GArray *stack;
    uint64_t entered;
    unsigned awaiting; /* slices on the stack that await an end event */
};

static struct open_slice *innermost(const struct walk *walk)
{
    GArray *stack = walk->stack;
    return stack->len ? &g_array_index(stack, struct open_slice, stack->len - 1) : NULL;
}

static void enter(struct walk *walk, const struct slice_mark *mark)
{
    struct open_slice open = {
        {mark->thread, mark->label, walk->stack->len, walk->entered++, mark->time, mark->end},
        mark->type == FXT_EVENT_BEGIN,
    };
    walk->awaiting += open.awaits_end;
    g_array_append_val(walk->stack, open);
    if (walk->visitor->enter)
        walk->visitor->enter(walk->visitor->context, &open.slice);
}

/* `now` is the end of a slice that did not bring its own. */
static void leave(struct walk *walk, uint64_t now)
{
    struct open_slice open = *innermost(walk);
    g_array_set_size(walk->stack, walk->stack->len - 1);
    if (open.awaits_end) {
        open.slice.end = now;
        walk->awaiting--;
    }
    const struct open_slice *parent = innermost(walk);
    if (parent && open.slice.end > (parent->awaits_end ? now : parent->slice.end))
        walk->set->overlapping++;
    if (walk->visitor->leave)
        walk->visitor->leave(walk->visitor->context, &open.slice);
}

static void leave_thread(struct walk *walk)
{
    walk->set->unfinished += walk->awaiting;
    while (innermost(walk))
        leave(walk, walk->set->end_ns);
}

/* A slice does not hold one that starts where it ends, but a flow there is still its own. */
static void leave_those_over(struct walk *walk, uint64_t now, bool for_flow)
{
    for (const struct open_slice *open; (open = innermost(walk)) && !open->awaits_end;) {
        if (open->slice.end > now || (for_flow && open->slice.end == now))
            return;
        leave(walk, now);
    }
}

static void end_innermost_begun(struct walk *walk, uint64_t now)
{
    if (walk->awaiting == 0) {
        walk->set->stray_ends++;
        return;
    }
    for (unsigned awaiting = walk->awaiting; walk->awaiting == awaiting;)
        leave(walk, now);
}

static void visit(struct walk *walk, const struct slice_mark *mark)
{
    const struct open_slice *open = innermost(walk);
    if (open && open->slice.thread != mark->thread)
        leave_thread(walk);
    bool is_flow = mark->type == FXT_EVENT_FLOW_BEGIN || mark->type == FXT_EVENT_FLOW_END;
    leave_those_over(walk, mark->time, is_flow);
    if (mark->type == FXT_EVENT_END)
        end_innermost_begun(walk, mark->time);
    else if (!is_flow)
        enter(walk, mark);
    else if (walk->visitor->flow && innermost(walk))
        walk->visitor->flow(walk->visitor->context, mark->flow, mark->type == FXT_EVENT_FLOW_BEGIN);
    if (mark->type == FXT_EVENT_ASYNC_BEGIN)
        leave(walk, mark->time);
}

bool slice_set_walk(struct slice_set *set, const struct slice_visitor *visitor,
                    progress_handler *on_progress, GError **error)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct open_slice));
    struct walk walk = {.set = set, .visitor = visitor, .stack = stack};
    GError *problem = NULL;
    const struct slice_mark *mark;
    for (uint64_t count = 1; !problem && (mark = disk_sort_next(set->marks, &problem)); count++) {
        visit(&walk, mark);
        if (on_progress && count % PROGRESS_INTERVAL == 0)
            on_progress(disk_sort_progress(set->marks));
        if (stack->len > SLICES_MAX_DEPTH)
            g_set_error(&problem, PROFILE_ERROR, PROFILE_ERROR_LIMIT,
                        "slices nest deeper than the limit of %d: are their end events missing?",
                        SLICES_MAX_DEPTH);
    }
    if (problem) {
        g_propagate_error(error, problem);
        return false;
    }
    leave_thread(&walk);
    return true;
}
