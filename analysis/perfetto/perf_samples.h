/* The timeline's samples in the form that fills Perfetto's table perf_sample. */
#ifndef ANALYSIS_PERFETTO_PERF_SAMPLES_H
#define ANALYSIS_PERFETTO_PERF_SAMPLES_H

#include "analysis/profile/profile.h"
#include "fxt/write/writer.h"

/* Writes a packet for each row of profile->sample_points, and nothing if there are none. */
void perf_samples_write(const struct profile *profile, struct fxt_writer *writer);

#endif
