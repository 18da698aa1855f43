/* Reads one trace several times over, at the speed of the disk.
 *
 * The first pass notes the long stretches that hold only timeline records. These change no table,
 * so a later pass may step over those it has no use for. */
#ifndef ANALYSIS_SLICES_PASSES_H
#define ANALYSIS_SLICES_PASSES_H

#include "fxt/read/reader.h"
#include "fxt/read/slice_run.h"

struct record_range {
    uint64_t offset, end_offset;
    uint64_t earliest, latest; /* the times in it */
};

struct pass {
    void (*record)(void *context, const struct fxt_record *record, uint64_t offset);
    void (*run)(void *context, const struct fxt_slice_run *run);

    /* The offset of the first record that is needed in the stretch, or any past its end. */
    uint64_t (*first_needed)(void *context, const struct record_range *range);
    void *context;
};

/* The caller sets the first two members and zeroes the others. */
struct passes {
    const char *path;
    void (*on_progress)(const char *activity, double share); /* for later passes; may be NULL */

    GArray *ranges;    /* NULL before the first pass */
    GArray *runs;      /* the long ones, which need not be examined again */
    uint64_t earliest; /* the time of the first timeline record, after that pass */
    uint64_t size;     /* as far as that pass got, and so where the others end */
};

/* False for a pipe and for standard input. */
bool can_be_reread(const char *path);

/* The first pass uses the caller's reader, with its handlers. On failure, all that came before
 * the damage has been visited. */
bool passes_read_first(struct passes *passes, struct fxt_reader *reader, const struct pass *pass,
                       GError **error);

/* Later ones are silent about what is wrong with the records. `activity` labels the progress. */
bool passes_read_again(const struct passes *passes, const char *activity, const struct pass *pass,
                       GError **error);

void passes_clear(struct passes *passes);

#endif
