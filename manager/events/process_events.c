#include "manager/events/process_events.h"

#include "manager/state/decode_context.h"
#include "protocol/categories.h"

static const char *const CHILD_CALL_NAMES[CHILD_KINDS] = {
    [CHILD_BY_FORK] = "fork",
    [CHILD_BY_VFORK] = "vfork",
    [CHILD_BY_CLONE] = "clone",
    [CHILD_BY_FORKPTY] = "forkpty",
    [CHILD_BY_DAEMON] = "daemon",
    [CHILD_BY_POSIX_SPAWN] = "posix_spawn",
    [CHILD_BY_SYSTEM] = "system",
    [CHILD_BY_POPEN] = "popen",
    [CHILD_BY_PIDFD_SPAWN] = "pidfd_spawn",
};

static void add_end(struct decoder *decoder, uint64_t granted_id, enum flow_end end,
                    const char *name, uint64_t began)
{
    struct track *track = decoder->stack.track;

    thread_flows_add(decoder->recording, child_flow_id(granted_id), end,
                     timeline_event_new_slice(track, CATEGORY_NAMES[CATEGORY_THREAD], name, began,
                                              track->time, NULL, 0));
}

static void on_process_create(struct decoder *decoder, const struct event *event)
{
    struct child_payload child;

    if (event_payload(decoder, event, &child, sizeof child) && child.kind < CHILD_KINDS)
        add_end(decoder, event->value, FLOW_END_CAUSE, CHILD_CALL_NAMES[child.kind],
                event_began(decoder, event, child.began));
}

static void on_process_start(struct decoder *decoder, const struct event *event)
{
    if (decoder->process->parent_flow)
        add_end(decoder, decoder->process->parent_flow, FLOW_END_EFFECT, "process start",
                event->time);
}

const struct event_family PROCESS_FAMILY = {
    .handlers =
        {
            [EVENT_PROCESS_CREATE] = on_process_create,
            [EVENT_PROCESS_START] = on_process_start,
        },
};
