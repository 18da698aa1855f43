/* A label is the category and name of an annotation. Each is stored once for the whole session. The
 * main thread adds them, and any thread may read them. */
#ifndef MANAGER_ANNOTATIONS_LABELS_H
#define MANAGER_ANNOTATIONS_LABELS_H

#include <glib.h>

#include "manager/state/recording.h"
#include "protocol/annotations.h"

struct label {
    uint32_t id;
    struct fxt_string category; /* interned, so equal ones have the same address */
    struct fxt_string name;     /* terminated; empty if each event brings its own */
    _Atomic uint64_t uses;
};

struct labels {
    GHashTable *set;
    struct label *_Atomic by_id[MAX_LABELS];
};

/* The state of ANNOTATION_FAMILY. */
void *labels_new(struct recording *recording);
void labels_free(void *state);

static inline struct labels *labels_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_ANNOTATIONS);
}

/* Finds or adds a label. Returns NULL if there is no room for another. */
struct label *labels_add(struct labels *labels, const char *category, const char *name);

/* Returns NULL if no label has that id. */
static inline struct label *labels_find(struct labels *labels, uint32_t id)
{
    /* Pairs with the store in labels_add. */
    return atomic_load_explicit(&labels->by_id[key_label(id)], memory_order_acquire);
}

/* The first few events of each label outweigh all others, so that a flood of one name cannot push
 * out a rare one. */
static inline bool label_has_priority(const struct label *label)
{
    enum { PRIORITY_USES = 64 };

    return atomic_load_explicit(&label->uses, memory_order_relaxed) < PRIORITY_USES;
}

/* The weight for the label's next event. */
static inline uint64_t label_weight(struct label *label, uint64_t weight)
{
    return label_has_priority(label) ? INT64_MAX - label->uses++ : weight;
}

#endif
