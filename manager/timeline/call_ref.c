#include "manager/timeline/call_ref.h"

#include "manager/profile/profile_shard.h"

static struct pin *pin_frame(struct track *track, size_t depth)
{
    struct frame *frame = &track->frames[depth];

    if (depth == 0)
        return NULL;
    if (!frame->pin) {
        frame->pin = g_atomic_rc_box_new0(struct pin);
        frame->pin->parent = pin_frame(track, depth - 1);
        frame->pin->track = track_ref(track);
        frame->pin->call = (struct call){frame->start, frame->start,
                                         frame->node->tally->function->id, (uint16_t)depth, 0};
        frame->unusual = true;
    }
    return g_atomic_rc_box_acquire(frame->pin);
}

struct pin *pin_open_call(struct track *track)
{
    return pin_frame(track, MIN(track_depth(track), MAX_TIMELINE_DEPTH));
}

struct pin *pin_ref(struct pin *pin)
{
    return pin ? g_atomic_rc_box_acquire(pin) : NULL;
}

static void pin_clear(void *pointer)
{
    struct pin *pin = pointer;

    pin_unref(pin->parent);
    track_unref(pin->track);
}

void pin_unref(struct pin *pin)
{
    if (pin)
        g_atomic_rc_box_release_full(pin, pin_clear);
}
