/* Each node of the call tree caches its stack. A folded node stands for many paths, so under one
 * the track caches a stack for each of its frames instead. */
#include "manager/calls/open_calls.h"

#include "manager/calls/profile_shard.h"

enum { MAX_OPEN_CALLS = 1000 };

/* A frame's start is unique on its track, so it tells whether this is still that call's stack. */
struct frame_stack {
    uint64_t start;
    const struct stack *stack;
};

static const struct stack *stack_of_path(struct stack_table *stacks, struct node *node)
{
    if (!node->stack && node->parent)
        node->stack = stack_table_add_call(stacks, stack_of_path(stacks, node->parent),
                                           node->stats->function);
    return node->stack;
}

static const struct stack *stack_of_frames(struct stack_table *stacks, struct track *track)
{
    const size_t depth = MIN(track_depth(track), MAX_OPEN_CALLS);
    size_t known = depth;

    if (!track->frame_stacks)
        track->frame_stacks = g_array_new(false, true, sizeof(struct frame_stack));
    if (track->frame_stacks->len <= depth)
        g_array_set_size(track->frame_stacks, (guint)depth + 1);
    struct frame_stack *cached = &g_array_index(track->frame_stacks, struct frame_stack, 0);

    while (known > 0 && cached[known].start != track->frames[known].start)
        known--;
    for (size_t next = known + 1; next <= depth; next++) {
        const struct frame *frame = &track->frames[next];
        cached[next] =
            (struct frame_stack){frame->start, stack_table_add_call(stacks, cached[next - 1].stack,
                                                                    frame->node->stats->function)};
    }
    if (depth == track_depth(track))
        return cached[depth].stack;
    return stack_table_add_call(stacks, stack_table_add_gap(stacks, cached[depth].stack),
                                track->top->node->stats->function);
}

const struct stack *stack_of_open_calls(struct stack_table *stacks, struct track *track)
{
    struct node *node = track->top->node;

    return node->is_folded ? stack_of_frames(stacks, track) : stack_of_path(stacks, node);
}
