/* The heap profile in the form that Perfetto draws as a flame graph. */
#ifndef ANALYSIS_PERFETTO_HEAP_GRAPH_H
#define ANALYSIS_PERFETTO_HEAP_GRAPH_H

#include "analysis/profile/profile.h"
#include "fxt/write/writer.h"

/* Writes two snapshots for each row of profile->processes that has allocations: one at peak_ns and
 * one at end_ns. Writes nothing without allocations. Call it at most once for a trace.
 *
 * Perfetto stores each snapshot as its difference from the one before. Up to v53 it shows the sum
 * of the differences; from v54 it shows one difference, without the stacks that shrank. So the peak
 * has stacks of its own, under one more frame, and the second snapshot frees them. Both rules then
 * show peak_bytes as unreleased at the first, and leaked_bytes at the second. */
void heap_graph_write(const struct profile *profile, struct fxt_writer *writer);

#endif
