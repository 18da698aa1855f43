#include "manager/annotations/labels.h"

static guint label_hash(const void *key)
{
    const struct label *label = key;

    return g_direct_hash(label->category.text) + g_str_hash(label->name.text);
}

static gboolean label_equal(const void *left, const void *right)
{
    const struct label *a = left, *b = right;

    return a->category.text == b->category.text && g_str_equal(a->name.text, b->name.text);
}

void *labels_new(struct recording *recording)
{
    (void)recording;
    struct labels *labels = g_new0(struct labels, 1);

    labels->set = g_hash_table_new_full(label_hash, label_equal, g_free, NULL);
    return labels;
}

void labels_free(void *state)
{
    struct labels *labels = state;

    g_hash_table_unref(labels->set);
    g_free(labels);
}

/* The last id is left for the providers to use when they are refused. */
struct label *labels_add(struct labels *labels, const char *category, const char *name)
{
    const guint id = g_hash_table_size(labels->set) + 1;

    if (id == MAX_LABELS - 1 && !g_quark_try_string(category))
        return NULL;
    struct label wanted = {id, fxt_string(g_intern_string(category)), fxt_string(name)};
    struct label *label = g_hash_table_lookup(labels->set, &wanted);
    if (label || id == MAX_LABELS - 1)
        return label;
    label = g_malloc0(sizeof *label + wanted.name.length + 1);
    wanted.name.text = memcpy(label + 1, name, wanted.name.length);
    *label = wanted;
    g_hash_table_add(labels->set, label);
    /* Pairs with the acquire in labels_find. */
    labels->by_id[id] = label;
    return label;
}
