#include "formats/json/flow_labels.h"

#include <glib.h>

#include "formats/util/packed_record.h"

/* A flow that has ended is remembered for a while, since its steps may come later in the file. */
enum { FIRST_PURGE = 1 << 16 };

struct flow_label {
    struct fxt_record *first;
    int64_t open; /* its begin events less its end events */
    bool has_end;
};

struct flow_labels {
    GHashTable *by_id;
    guint next_purge; /* the size at which the flows that have ended are forgotten */
};

static void free_label(void *label)
{
    g_free(((struct flow_label *)label)->first);
    g_free(label);
}

struct flow_labels *flow_labels_new(void)
{
    struct flow_labels *labels = g_new(struct flow_labels, 1);

    *labels =
        (struct flow_labels){g_hash_table_new_full(NULL, NULL, NULL, free_label), FIRST_PURGE};
    return labels;
}

void flow_labels_free(struct flow_labels *labels)
{
    g_hash_table_unref(labels->by_id);
    g_free(labels);
}

static gboolean has_ended(void *id G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    const struct flow_label *label = value;

    return label->has_end && label->open == 0;
}

void flow_labels_apply(struct flow_labels *labels, struct fxt_record *event)
{
    void *id = GSIZE_TO_POINTER(event->event.id);
    struct flow_label *label = g_hash_table_lookup(labels->by_id, id);

    if (!label) {
        if (g_hash_table_size(labels->by_id) >= labels->next_purge) {
            g_hash_table_foreach_remove(labels->by_id, has_ended, NULL);
            labels->next_purge = FIRST_PURGE + 2 * g_hash_table_size(labels->by_id);
        }
        label = g_new0(struct flow_label, 1);
        label->first = packed_record_copy(event);
        g_hash_table_insert(labels->by_id, id, label);
    }
    label->open += event->event.type == FXT_EVENT_FLOW_BEGIN;
    label->open -= event->event.type == FXT_EVENT_FLOW_END;
    label->has_end |= event->event.type == FXT_EVENT_FLOW_END;
    event->category = label->first->category;
    event->name = label->first->name;
}
