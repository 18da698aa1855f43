/* Reads complete events in bulk, for tools that must keep up with the disk. A run is a sequence of
 * events as fxt_write_slice() writes them: all have the same thread and size, times in nanoseconds,
 * and only strings that are defined. A run points into the reader's buffer, and is valid until the
 * next read. */
#ifndef FXT_READ_SLICE_RUN_H
#define FXT_READ_SLICE_RUN_H

#include "fxt/fields.h"
#include "fxt/read/tables.h"
#include "fxt/write/writer.h"

struct fxt_slice_run {
    const uint64_t *words;
    size_t count, stride; /* events, and words in each */
    uint64_t offset;      /* of the first */
    struct fxt_thread thread;
    uint64_t earliest, latest; /* no event ends before it starts, or past INT64_MAX */
    const struct fxt_provider_tables *tables;
};

static inline uint64_t fxt_run_start(const struct fxt_slice_run *run, size_t i)
{
    return run->words[i * run->stride + 1];
}

static inline uint64_t fxt_run_end(const struct fxt_slice_run *run, size_t i)
{
    return run->words[(i + 1) * run->stride - 1];
}

static inline uint64_t fxt_run_offset(const struct fxt_slice_run *run, size_t i)
{
    return run->offset + i * run->stride * FXT_WORD;
}

static inline unsigned fxt_run_name_index(const struct fxt_slice_run *run, size_t i)
{
    return fxt_get(run->words[i * run->stride], FXT_EVENT_NAME);
}

/* Packs the string indexes of event `i` into one number. While the tables do not change, events
 * with equal labels have equal strings. */
static inline uint64_t fxt_run_label(const struct fxt_slice_run *run, size_t i)
{
    const uint64_t *event = run->words + i * run->stride;
    uint64_t argument = run->stride > 3 ? event[2] >> 16 : 0;
    return event[0] >> 32 | argument << 32;
}

/* Returns the strings of event `i`, which are valid until the tables change. */
struct fxt_slice_template fxt_run_template(const struct fxt_slice_run *run, size_t i);

/* Returns event `i` as a record, with no provider set. It points to `argument` and to the tables'
 * strings. */
struct fxt_record fxt_run_record(const struct fxt_slice_run *run, size_t i,
                                 struct fxt_argument *argument);

/* What a first pass over the file learned about a run, so that a second pass need not check each
 * event again. */
struct fxt_known_run {
    uint64_t end_offset, earliest, latest;
};

/* Finds the run at the start of `words`, whose file offset the caller has put in run->offset.
 * Returns false if there is none. `known` is NULL, or describes a run that covers that offset. */
bool fxt_find_slice_run(const uint64_t *words, size_t count,
                        const struct fxt_provider_tables *tables, const struct fxt_known_run *known,
                        struct fxt_slice_run *run);

#endif
