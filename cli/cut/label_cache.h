/* Caches the strings of the events in runs, and whether --function matches them, so that each name
 * is resolved and matched only once. */
#ifndef CLI_CUT_LABEL_CACHE_H
#define CLI_CUT_LABEL_CACHE_H

#include "cli/cut/selection.h"
#include "fxt/read/slice_run.h"

enum { LABEL_SLOTS = 1 << 15 };

struct cached_label {
    uint64_t key, generation;
    struct fxt_slice_template slice;
    bool named; /* it matches --function */
};

/* To initialize it, zero it and set `selection`. */
struct label_cache {
    const struct selection *selection;
    uint64_t generation;
    struct cached_label slots[LABEL_SLOTS];
};

/* Call it for each record that is not part of a run. A record that may change the reader's tables
 * invalidates the cache, and every pass starts with such a record. */
static inline void label_cache_see_record(struct label_cache *cache,
                                          const struct fxt_record *record)
{
    cache->generation += record->kind <= FXT_THREAD;
}

/* Returns the label of the run's event number `i`. It is valid until the next call. */
static inline struct cached_label *label_cache_find(struct label_cache *cache,
                                                    const struct fxt_slice_run *run, size_t i)
{
    uint64_t key = fxt_run_label(run, i);
    struct cached_label *label = &cache->slots[fxt_run_name_index(run, i) % LABEL_SLOTS];
    if (G_UNLIKELY(label->key != key || label->generation != cache->generation)) {
        *label = (struct cached_label){key, cache->generation, fxt_run_template(run, i), false};
        label->named = selection_matches_template(cache->selection, &label->slice);
    }
    return label;
}

#endif
