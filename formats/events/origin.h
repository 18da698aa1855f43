/* Where a trace was recorded and with which clock, which is needed to align it with another. Our
 * own recordings have this in their profile. Imported and merged traces carry a small blob
 * instead. */
#ifndef FORMATS_EVENTS_ORIGIN_H
#define FORMATS_EVENTS_ORIGIN_H

#include "analysis/profile/profile_store.h"

#define ORIGIN_BLOB_NAME "fxtprof.origin"

/* Clocks have the names that ftrace gives them. It has no name for the wall clock. */
#define ORIGIN_MONOTONIC "mono"
#define ORIGIN_WALL_CLOCK "realtime"

enum { ORIGIN_NAME_BYTES = 256 };

/* Texts are empty where unknown. */
struct origin {
    char clock[ORIGIN_NAME_BYTES], host[ORIGIN_NAME_BYTES], rank[ORIGIN_NAME_BYTES];
    bool has_wall_clock;
    int64_t wall_offset; /* the wall clock minus the trace's clock */
    uint64_t wall_step;  /* by how much that changed during the run, as when the clock is set */
    bool threads_only;   /* the trace does not group threads into processes: each pid is a tid */
};

static inline bool origin_is_blob(const struct fxt_record *record)
{
    return record->kind == FXT_BLOB && fxt_string_is(record->name, ORIGIN_BLOB_NAME);
}

/* Whether both come from one boot of one host, as far as can be told. */
bool origins_share_machine(const struct origin *a, const struct origin *b);
bool origins_share_clock(const struct origin *a, const struct origin *b);

/* Returns the origin as a blob record. Its payload is `*text`, which the caller frees. */
struct fxt_record origin_record(const struct origin *origin, char **text);

/* Collects the origin from a trace's records. A zeroed struct is ready for use. */
struct origin_reader {
    struct origin origin;
    bool from_blob;
    struct profile_decoder *decoder;
};

void origin_reader_feed(struct origin_reader *reader, const struct fxt_record *record);

/* Completes `origin` and frees the rest. Returns the stored profile, for the caller to free.
 * Returns NULL if there is none and, with `error` set, if it is damaged. */
struct profile *origin_reader_finish(struct origin_reader *reader, GError **error);

#endif
