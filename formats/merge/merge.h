/* Joins traces into one, on the clock of one of them. Each is read twice: to learn what it is,
 * and then to be copied with its times shifted and the ids that would clash changed. */
#ifndef FORMATS_MERGE_MERGE_H
#define FORMATS_MERGE_MERGE_H

#include "formats/input/trace_source.h"
#include "fxt/write/writer.h"

struct merge_input {
    const char *path;
    bool has_offset; /* the user has seen to its clock, even if with 0 */
    int64_t offset;  /* added to its times, after aligning */
};

struct merge;

/* Does the first reading. The arguments must outlive the merge. */
struct merge *merge_new(const struct merge_input *inputs, unsigned count, GPtrArray *notes,
                        void (*on_progress)(double share), GError **error);
void merge_free(struct merge *merge);

/* Of the timelines together. */
uint64_t merge_event_count(const struct merge *merge);

/* Once. Failed writes are the writer's to report. */
bool merge_write(struct merge *merge, struct fxt_writer *writer, GError **error);

#endif
