#include "manager/events/thread_flows.h"

#include "manager/util/locked.h"

enum { MAX_LOOSE_ENDS = 1 << 16 };

struct loose_end {
    struct thread_flow_id id; /* first: it is the key */
    enum flow_end end;
    struct timeline_event *event;
    GList link;
};

struct thread_flows {
    GMutex lock;
    GHashTable *by_id;
    GQueue by_age;
    void (*keep)(void *context, struct timeline_event *event);
    void *context;
};

static guint id_hash(const void *key)
{
    const struct thread_flow_id *id = key;

    return (guint)(id->scope * 0x9e3779b1U + id->id);
}

static gboolean id_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct thread_flow_id)) == 0;
}

struct thread_flows *thread_flows_new(void (*keep)(void *context, struct timeline_event *event),
                                      void *context)
{
    struct thread_flows *thread_flows = g_new0(struct thread_flows, 1);

    thread_flows->by_id = g_hash_table_new_full(id_hash, id_equal, g_free, NULL);
    thread_flows->keep = keep;
    thread_flows->context = context;
    return thread_flows;
}

static struct timeline_event *take(struct thread_flows *thread_flows, struct loose_end *loose)
{
    struct timeline_event *event = loose->event;

    g_queue_unlink(&thread_flows->by_age, &loose->link);
    g_hash_table_remove(thread_flows->by_id, loose);
    return event;
}

void thread_flows_free(struct thread_flows *thread_flows)
{
    while (thread_flows->by_age.head)
        timeline_event_unref(take(thread_flows, thread_flows->by_age.head->data));
    g_hash_table_unref(thread_flows->by_id);
    g_free(thread_flows);
}

static void keep_oldest_beyond(struct thread_flows *thread_flows, guint count)
{
    while (thread_flows->by_age.length > count)
        thread_flows->keep(thread_flows->context,
                           take(thread_flows, thread_flows->by_age.head->data));
}

void thread_flows_add(struct thread_flows *thread_flows, struct thread_flow_id id,
                      enum flow_end end, struct timeline_event *event)
{
    LOCKED(&thread_flows->lock);
    struct loose_end *loose = g_hash_table_lookup(thread_flows->by_id, &id);

    if (loose && loose->end != end) {
        struct timeline_event *other = take(thread_flows, loose);
        struct timeline_event *effect = end == FLOW_END_EFFECT ? event : other;
        effect->cause = end == FLOW_END_EFFECT ? other : event;
        thread_flows->keep(thread_flows->context, effect);
        return;
    }
    if (loose)
        thread_flows->keep(thread_flows->context, take(thread_flows, loose));
    loose = g_new(struct loose_end, 1);
    *loose = (struct loose_end){id, end, event, {.data = loose}};
    g_hash_table_add(thread_flows->by_id, loose);
    g_queue_push_tail_link(&thread_flows->by_age, &loose->link);
    keep_oldest_beyond(thread_flows, MAX_LOOSE_ENDS);
}

void thread_flows_flush(struct thread_flows *thread_flows)
{
    LOCKED(&thread_flows->lock);
    keep_oldest_beyond(thread_flows, 0);
}
