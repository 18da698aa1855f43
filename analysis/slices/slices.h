/* The slices of any producer's trace, properly nested. Begin, end and complete events may come in
 * any order: they are sorted by thread and time, on disk if they are many. Asynchronous spans do
 * not nest, and are on thread 0 of their process. */
#ifndef ANALYSIS_SLICES_SLICES_H
#define ANALYSIS_SLICES_SLICES_H

#include <glib.h>

#include "analysis/slices/slice_values.h"
#include "analysis/slices/wait_mark.h"
#include "fxt/record.h"

enum { SLICES_MAX_DEPTH = 1 << 22 };

/* The strings that slices of one kind share. They live as long as the set, and are NULL if
 * absent. */
struct slice_label {
    const char *category, *name;
    const char *source; /* "file:line" */
    const char *object; /* what a wait was for */
    enum wait_mark wait;
    bool inherited; /* a call that began before a fork or before the recording */
};

/* Splits a label's `source`. Returns the file, which the caller frees, or NULL if `source` is NULL.
 * Stores the line, or 0 if there is none. */
char *slice_source_split(const char *source, uint32_t *line);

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
    uint64_t overflows; /* how often a producer said that its buffer was full */
    /* To have the calls' values, set this before the first record. The set frees it. */
    struct slice_values *values;

    /* These count the slices that do not nest, and are final only after the walk. */
    uint64_t unfinished;  /* without an end; taken to end with the trace */
    uint64_t stray_ends;  /* end events without a begin; ignored */
    uint64_t overlapping; /* slices that outlast the one in which they start */

    /* These are private to slices.c and slice_walk.c. */
    struct slice_index *index;
    struct disk_sort *stubs;
};

/* Any of the handlers may be NULL. `flow` is called for the begin and the end of a flow, which
 * belong to the innermost open slice. */
struct slice_visitor {
    void (*enter)(void *context, const struct slice *slice);
    void (*leave)(void *context, const struct slice *slice);
    void (*flow)(void *context, uint64_t id, uint64_t time, bool begins);
    void *context;
};

/* Is called now and then with the share of the work that is done, from 0 to 1. Every function that
 * takes one also accepts NULL. */
typedef void progress_handler(double share);

struct slice_set *slice_set_new(void);

/* Accepts NULL. */
void slice_set_free(struct slice_set *set);

/* Takes any record, and copies what it needs. */
void slice_set_feed(struct slice_set *set, const struct fxt_record *record);

/* Call it after the last record. It gives the threads their names. */
void slice_set_finish(struct slice_set *set);

/* Visits every slice, a thread at a time and in order of time. Call it once, on a finished set.
 * Returns false, with `error` set, if sorting fails or slices nest deeper than SLICES_MAX_DEPTH. */
bool slice_set_walk(struct slice_set *set, const struct slice_visitor *visitor,
                    progress_handler *on_progress, GError **error);

#endif
