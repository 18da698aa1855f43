/* The parts of a profile that a trace repeats in Perfetto's own format, for its flame graphs. */
#ifndef ANALYSIS_PERFETTO_PERFETTO_DATA_H
#define ANALYSIS_PERFETTO_PERFETTO_DATA_H

#include "analysis/profile/profile.h"
#include "fxt/write/writer.h"

#define HEAP_GRAPH_BLOB_NAME "fxtprof.heap"
#define SAMPLES_BLOB_NAME "fxtprof.samples"

/* Writes the heap graph and the samples, where the profile has them. */
void perfetto_data_write(const struct profile *profile, struct fxt_writer *writer);

/* Whether perfetto_data_write wrote the record. */
static inline bool perfetto_data_is_blob(const struct fxt_record *record)
{
    return record->kind == FXT_BLOB && (fxt_string_is(record->name, HEAP_GRAPH_BLOB_NAME) ||
                                        fxt_string_is(record->name, SAMPLES_BLOB_NAME));
}

/* Each of the two follows a data blob of the same name, which holds the CRC-32 of its bytes in
 * little-endian order. This adds bytes to such a checksum, which starts as 0. */
uint32_t perfetto_data_checksum(uint32_t checksum, struct fxt_bytes bytes);

#endif
