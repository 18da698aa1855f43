/* The slices of any producer's trace, properly nested. Begin, end and complete events may come in
 * any order: they are sorted by thread and time, on disk if they are many. Asynchronous spans do
 * not nest, and are on thread 0 of their process. */
#ifndef ANALYSIS_SLICES_SLICES_H
#define ANALYSIS_SLICES_SLICES_H

#include <glib.h>

#include "fxt/record.h"

enum { SLICES_MAX_DEPTH = 1 << 22 };

/* What slices have in common. Strings live as long as the set, and are NULL where absent. */
struct slice_label {
    const char *category, *name;
    const char *source; /* "file:line" */
    const char *object; /* of a wait */
};

struct slice_thread {
    struct fxt_thread id;
    const char *process, *name;
};

struct slice {
    uint32_t thread, label; /* indexes into the set's arrays */
    uint32_t depth;
    uint64_t number; /* from 0, in the order of entering */
    uint64_t start;
    uint64_t end; /* known only on leaving */
};

struct slice_set {
    GArray *labels, *threads;
    uint64_t start_ns, end_ns; /* of the events of every type */
    uint64_t peak_heap_bytes;
    uint64_t overflows; /* the times that a producer said its buffer was full */

    /* Complete after the walk. */
    uint64_t unfinished;  /* they are taken to end with the trace */
    uint64_t stray_ends;  /* ignored */
    uint64_t overlapping; /* they outlast the slice in which they start */

    struct slice_index *index;
    struct disk_sort *stubs;
};

/* Any of the handlers may be NULL. A flow's two ends belong to the innermost slice entered. */
struct slice_visitor {
    void (*enter)(void *context, const struct slice *slice);
    void (*leave)(void *context, const struct slice *slice);
    void (*flow)(void *context, uint64_t id, bool begins);
    void *context;
};

/* Told, now and then, what share of the work is done. Wherever one is taken, it may be NULL. */
typedef void progress_handler(double share);

struct slice_set *slice_set_new(void);
void slice_set_free(struct slice_set *set);

/* Takes any record. After the last one, finishing gives the threads their names. */
void slice_set_feed(struct slice_set *set, const struct fxt_record *record);
void slice_set_finish(struct slice_set *set);

/* Visits every slice, a thread at a time and in order of time. Once, on a finished set. */
bool slice_set_walk(struct slice_set *set, const struct slice_visitor *visitor,
                    progress_handler *on_progress, GError **error);

#endif
