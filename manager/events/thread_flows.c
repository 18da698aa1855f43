#include "manager/events/thread_flows.h"

#include "base/hash.h"
#include "manager/util/locked.h"

enum { MAX_LOOSE_ENDS = 1 << 16 };

struct loose_end {
    struct thread_flow_id id; /* first: it is the key */
    enum flow_end end;
    struct timeline_event *event;
    GList link;
};

struct flows {
    GMutex lock;
    GHashTable *by_id;
    GQueue by_age;
    struct recording *recording;
    guint max_loose_ends;
};

static guint id_hash(const void *key)
{
    const struct thread_flow_id *id = key;

    return hash_32(id->scope << 32 ^ id->id);
}

static gboolean id_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct thread_flow_id)) == 0;
}

static void *thread_flows_new(struct recording *recording)
{
    struct flows *flows = g_new0(struct flows, 1);

    flows->by_id = g_hash_table_new_full(id_hash, id_equal, g_free, NULL);
    flows->recording = recording;
    flows->max_loose_ends =
        (guint)MIN(recording_quotas(recording)->of[QUOTA_THREADS].room, MAX_LOOSE_ENDS);
    return flows;
}

/* The earliest are kept, so that the start of a long run is whole. */
static void keep(const struct flows *flows, struct timeline_event *event)
{
    recording_keep_event(flows->recording, QUOTA_THREADS, event, INT64_MAX - event->record.time);
}

static struct timeline_event *take(struct flows *flows, struct loose_end *loose)
{
    struct timeline_event *event = loose->event;

    g_queue_unlink(&flows->by_age, &loose->link);
    g_hash_table_remove(flows->by_id, loose);
    return event;
}

static void thread_flows_free(void *state)
{
    struct flows *flows = state;

    while (flows->by_age.head)
        timeline_event_unref(take(flows, flows->by_age.head->data));
    g_hash_table_unref(flows->by_id);
    g_free(flows);
}

static void keep_oldest_beyond(struct flows *flows, guint count)
{
    while (flows->by_age.length > count)
        keep(flows, take(flows, flows->by_age.head->data));
}

void thread_flows_add(struct recording *recording, struct thread_flow_id id, enum flow_end end,
                      struct timeline_event *event)
{
    struct flows *flows = recording_family(recording, FAMILY_THREAD_FLOWS);
    LOCKED(&flows->lock);
    struct loose_end *loose = g_hash_table_lookup(flows->by_id, &id);

    if (loose && loose->end != end) {
        struct timeline_event *other = take(flows, loose);
        struct timeline_event *effect = end == FLOW_END_EFFECT ? event : other;
        effect->cause = end == FLOW_END_EFFECT ? other : event;
        keep(flows, effect);
        return;
    }
    if (loose)
        keep(flows, take(flows, loose));
    /* The ends that are waiting would fill the quota, and are mostly earlier than this one. */
    if (!recording_live(recording) && flows->by_age.length >= flows->max_loose_ends) {
        quotas_leave_out(recording_quotas(recording), QUOTA_THREADS, end == FLOW_END_EFFECT);
        timeline_event_unref(event);
        return;
    }
    loose = g_new(struct loose_end, 1);
    *loose = (struct loose_end){id, end, event, {.data = loose}};
    g_hash_table_add(flows->by_id, loose);
    g_queue_push_tail_link(&flows->by_age, &loose->link);
    keep_oldest_beyond(flows, MAX_LOOSE_ENDS);
}

static void thread_flows_flush(struct recording *recording)
{
    struct flows *flows = recording_family(recording, FAMILY_THREAD_FLOWS);
    LOCKED(&flows->lock);
    keep_oldest_beyond(flows, 0);
}

const struct event_family THREAD_FLOW_FAMILY = {
    .create = thread_flows_new,
    .destroy = thread_flows_free,
    .flush = thread_flows_flush,
};
