#include "manager/events/process_events.h"

#include "protocol/categories.h"

static const char *const CHILD_CALL_NAMES[CHILD_KINDS] = {
    [CHILD_BY_FORK] = "fork",     [CHILD_BY_VFORK] = "vfork",
    [CHILD_BY_CLONE] = "clone",   [CHILD_BY_FORKPTY] = "forkpty",
    [CHILD_BY_DAEMON] = "daemon", [CHILD_BY_POSIX_SPAWN] = "posix_spawn",
    [CHILD_BY_SYSTEM] = "system", [CHILD_BY_POPEN] = "popen",
};

static void add_end(struct decoder *decoder, uint64_t birth, enum flow_end end, const char *name,
                    uint64_t began)
{
    struct track *track = decoder->stack.track;

    thread_flows_add(decoder->recording->thread_flows, birth_arrow(birth), end,
                     timeline_event_new_slice(track, CATEGORY_NAMES[CATEGORY_THREAD], name, began,
                                              track->time, NULL, 0));
}

void on_process_create(struct decoder *decoder, const struct event *event)
{
    struct child_payload birth;

    if (event_payload(decoder, event, &birth, sizeof birth) && birth.kind < CHILD_KINDS)
        add_end(decoder, event->value, FLOW_END_CAUSE, CHILD_CALL_NAMES[birth.kind],
                event_began(decoder, event, birth.began));
}

void on_process_start(struct decoder *decoder, const struct event *event)
{
    if (decoder->provider->birth)
        add_end(decoder, decoder->provider->birth, FLOW_END_EFFECT, "process start", event->time);
}
