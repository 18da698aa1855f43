#include "analysis/perfetto/perfetto_data.h"

#include <zlib.h>

#include "analysis/perfetto/heap_graph.h"
#include "analysis/perfetto/perf_samples.h"

void perfetto_data_write(const struct profile *profile, struct fxt_writer *writer)
{
    heap_graph_write(profile, writer);
    perf_samples_write(profile, writer);
}

uint32_t perfetto_data_checksum(uint32_t checksum, struct fxt_bytes bytes)
{
    return (uint32_t)crc32_z(checksum, bytes.data, bytes.size);
}
