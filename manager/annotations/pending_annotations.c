#include "manager/annotations/pending_annotations.h"

#include "base/hash.h"

enum { MAX_PENDING = 1 << 16 };

struct key {
    uint64_t provider, id;
    const char *category;
};

struct entry {
    struct key key;
    void *value;
    struct entry *earlier, *later; /* with the same key */
    GList link;
};

static guint hash_of_key(const void *pointer)
{
    const struct key *key = pointer;

    return hash_32(key->id + (key->provider << 40) + (uintptr_t)key->category);
}

static gboolean keys_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct key)) == 0;
}

static struct key key_of(const struct timeline_event *event)
{
    return (struct key){event->track->process->provider_id, event->record.event.id,
                        event->record.category.text};
}

void pending_init(struct pending_annotations *pending)
{
    *pending = (struct pending_annotations){g_hash_table_new(hash_of_key, keys_equal)};
}

void pending_clear(struct pending_annotations *pending)
{
    g_hash_table_unref(pending->latest);
}

static struct entry *find(const struct pending_annotations *pending,
                          const struct timeline_event *like)
{
    const struct key key = key_of(like);

    return g_hash_table_lookup(pending->latest, &key);
}

/* `entry` must be the latest or the earliest with its key. */
static void *take(struct pending_annotations *pending, struct entry *entry)
{
    if (!entry)
        return NULL;
    void *value = entry->value;

    if (entry->later) {
        entry->later->earlier = NULL;
    } else if (entry->earlier) {
        entry->earlier->later = NULL;
        g_hash_table_add(pending->latest, entry->earlier);
    } else {
        g_hash_table_remove(pending->latest, entry);
    }
    g_queue_unlink(&pending->by_age, &entry->link);
    g_free(entry);
    return value;
}

void *pending_push(struct pending_annotations *pending, const struct timeline_event *like,
                   void *value)
{
    struct entry *entry = g_new(struct entry, 1);

    *entry = (struct entry){key_of(like), value, find(pending, like), NULL, {.data = entry}};
    if (entry->earlier)
        entry->earlier->later = entry;
    g_hash_table_add(pending->latest, entry);
    g_queue_push_tail_link(&pending->by_age, &entry->link);
    return pending->by_age.length > MAX_PENDING ? pending_pop_oldest(pending) : NULL;
}

void *pending_peek(const struct pending_annotations *pending, const struct timeline_event *like)
{
    const struct entry *entry = find(pending, like);

    return entry ? entry->value : NULL;
}

void *pending_pop(struct pending_annotations *pending, const struct timeline_event *like)
{
    return take(pending, find(pending, like));
}

void *pending_value(const GList *link)
{
    return ((const struct entry *)link->data)->value;
}

void *pending_pop_oldest(struct pending_annotations *pending)
{
    return take(pending, g_queue_peek_head(&pending->by_age));
}
