#include "manager/calls/call_ref.h"

#include "manager/calls/profile_shard.h"

static struct call_ref *ref_of_frame(struct track *track, size_t depth)
{
    struct frame *frame = &track->frames[depth];

    if (depth == 0)
        return NULL;
    if (!frame->ref) {
        frame->ref = g_atomic_rc_box_new0(struct call_ref);
        frame->ref->parent = ref_of_frame(track, depth - 1);
        frame->ref->track = track_ref(track);
        frame->ref->call = (struct call){frame->start, frame->start,
                                         frame->node->stats->function->id, (uint16_t)depth, 0};
        frame->unusual = true;
    }
    return g_atomic_rc_box_acquire(frame->ref);
}

struct call_ref *call_ref_innermost(struct track *track)
{
    return ref_of_frame(track, MIN(track_depth(track), MAX_TIMELINE_DEPTH));
}

struct call_ref *call_ref_acquire(struct call_ref *ref)
{
    return ref ? g_atomic_rc_box_acquire(ref) : NULL;
}

static void call_ref_clear(void *pointer)
{
    struct call_ref *ref = pointer;

    call_ref_release(ref->parent);
    call_values_release(ref->values);
    track_unref(ref->track);
}

void call_ref_release(struct call_ref *ref)
{
    if (ref)
        g_atomic_rc_box_release_full(ref, call_ref_clear);
}
