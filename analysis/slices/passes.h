/* Reads one trace several times over, at the speed of the disk.
 *
 * The first pass notes the long ranges of the file that hold only timeline records. Such records
 * define no string or thread, so a later pass may skip the ranges that it does not need. */
#ifndef ANALYSIS_SLICES_PASSES_H
#define ANALYSIS_SLICES_PASSES_H

#include "fxt/read/reader.h"
#include "fxt/read/slice_run.h"

struct record_range {
    uint64_t offset, end_offset;
    uint64_t earliest, latest; /* the times in it */
};

/* What one pass does with the trace. Each record goes to `record`, unless it is part of a run of
 * slices, which goes to `run` as a whole. */
struct pass {
    void (*record)(void *context, const struct fxt_record *record, uint64_t offset);
    void (*run)(void *context, const struct fxt_slice_run *run);

    /* Returns the offset of the first record that is needed in the range. An offset past its end
     * skips all of it. The first pass does not call this. */
    uint64_t (*first_needed)(void *context, const struct record_range *range);

    void *context;
};

/* Returns false for a pipe and for standard input. */
bool can_be_reread(const char *path);

struct passes;

/* `path` must outlive the result. `on_progress` is called during the later passes, and may be
 * NULL. */
struct passes *passes_new(const char *path,
                          void (*on_progress)(const char *activity, double share));
void passes_free(struct passes *passes);

/* Makes the first pass, with the caller's reader and its handlers. If the trace is damaged, it
 * fails after visiting all that comes before the damage. Later passes then end there too. */
bool passes_read_first(struct passes *passes, struct fxt_reader *reader, const struct pass *pass,
                       GError **error);

/* The earliest time of a timeline record that the first pass saw, or UINT64_MAX if it saw none. */
uint64_t passes_earliest_time(const struct passes *passes);

/* Makes a later pass, which does not report problems with records again. `activity` labels the
 * progress. */
bool passes_read_again(const struct passes *passes, const char *activity, const struct pass *pass,
                       GError **error);

#endif
