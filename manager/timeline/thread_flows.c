#include "manager/timeline/thread_flows.h"

#include "manager/util/locked.h"

enum { MAX_LOOSE_ENDS = 1 << 16 };

struct loose_end {
    struct arrow_id id; /* first: it is the key */
    enum arrow_end end;
    struct mark *mark;
    GList link;
};

struct arrows {
    GMutex lock;
    GHashTable *by_id;
    GQueue by_age;
    void (*keep)(void *context, struct mark *mark);
    void *context;
};

static guint id_hash(const void *key)
{
    const struct arrow_id *id = key;

    return (guint)(id->scope * 0x9e3779b1U + id->id);
}

static gboolean id_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct arrow_id)) == 0;
}

struct arrows *arrows_new(void (*keep)(void *context, struct mark *mark), void *context)
{
    struct arrows *arrows = g_new0(struct arrows, 1);

    arrows->by_id = g_hash_table_new_full(id_hash, id_equal, g_free, NULL);
    arrows->keep = keep;
    arrows->context = context;
    return arrows;
}

static struct mark *take(struct arrows *arrows, struct loose_end *loose)
{
    struct mark *mark = loose->mark;

    g_queue_unlink(&arrows->by_age, &loose->link);
    g_hash_table_remove(arrows->by_id, loose);
    return mark;
}

void arrows_free(struct arrows *arrows)
{
    while (arrows->by_age.head)
        mark_unref(take(arrows, arrows->by_age.head->data));
    g_hash_table_unref(arrows->by_id);
    g_free(arrows);
}

static void keep_oldest_beyond(struct arrows *arrows, guint count)
{
    while (arrows->by_age.length > count)
        arrows->keep(arrows->context, take(arrows, arrows->by_age.head->data));
}

void arrows_add(struct arrows *arrows, struct arrow_id id, enum arrow_end end, struct mark *mark)
{
    LOCKED(&arrows->lock);
    struct loose_end *loose = g_hash_table_lookup(arrows->by_id, &id);

    if (loose && loose->end != end) {
        struct mark *other = take(arrows, loose);
        struct mark *effect = end == ARROW_EFFECT ? mark : other;
        effect->cause = end == ARROW_EFFECT ? other : mark;
        arrows->keep(arrows->context, effect);
        return;
    }
    if (loose)
        arrows->keep(arrows->context, take(arrows, loose));
    loose = g_new(struct loose_end, 1);
    *loose = (struct loose_end){id, end, mark, {.data = loose}};
    g_hash_table_add(arrows->by_id, loose);
    g_queue_push_tail_link(&arrows->by_age, &loose->link);
    keep_oldest_beyond(arrows, MAX_LOOSE_ENDS);
}

void arrows_flush(struct arrows *arrows)
{
    LOCKED(&arrows->lock);
    keep_oldest_beyond(arrows, 0);
}
