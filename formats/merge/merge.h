/* Joins several traces into one, on the clock of one of them. Each is read twice. The first pass
 * learns its origin, times and ids. The second copies it, shifting its times and changing the ids
 * that would clash. */
#ifndef FORMATS_MERGE_MERGE_H
#define FORMATS_MERGE_MERGE_H

#include "formats/input/trace_source.h"
#include "fxt/write/writer.h"

struct merge_input {
    const char *path;
    bool has_offset; /* the user gave an offset, perhaps 0, so no warning is due */
    int64_t offset;  /* added to its times, after aligning */
};

struct merge;

/* Does the first pass. The arguments must outlive the merge. Returns NULL, with `error` set, on
 * failure. */
struct merge *merge_new(const struct merge_input *inputs, unsigned count, GPtrArray *notes,
                        void (*on_progress)(double share), GError **error);
void merge_free(struct merge *merge);

/* Returns the number of events in all the inputs together. */
uint64_t merge_event_count(const struct merge *merge);

/* Does the second pass; call it only once. Failed writes are reported by `writer`, not here. */
bool merge_write(struct merge *merge, struct fxt_writer *writer, GError **error);

#endif
