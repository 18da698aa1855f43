/* Remembers what the strings of a run's events amount to, so that each is looked at only once. */
#ifndef CLI_CUT_LABELS_H
#define CLI_CUT_LABELS_H

#include "cli/cut/selection.h"
#include "fxt/read/slice_run.h"

enum { LABEL_SLOTS = 1 << 15 };

struct label {
    uint64_t key, generation;
    struct fxt_slice_template slice;
    bool named; /* by the selection */
};

/* Starts zeroed, but for the selection. */
struct labels {
    const struct selection *selection;
    uint64_t generation;
    struct label slots[LABEL_SLOTS];
};

/* Show it each record that is not part of a run. Every pass starts with one that it minds. */
static inline void labels_see_record(struct labels *labels, const struct fxt_record *record)
{
    labels->generation += record->kind <= FXT_THREAD;
}

static inline struct label *labels_find(struct labels *labels, const struct fxt_slice_run *run,
                                        size_t i)
{
    uint64_t key = fxt_run_label(run, i);
    struct label *label = &labels->slots[fxt_run_name_index(run, i) % LABEL_SLOTS];
    if (G_UNLIKELY(label->key != key || label->generation != labels->generation)) {
        *label = (struct label){key, labels->generation, fxt_run_template(run, i), false};
        label->named = selection_names_function(labels->selection, label->slice.name);
    }
    return label;
}

#endif
