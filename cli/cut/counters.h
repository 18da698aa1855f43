/* Thins counters to the lowest and the highest of each so many samples, so that peaks survive. */
#ifndef CLI_CUT_COUNTERS_H
#define CLI_CUT_COUNTERS_H

#include "cli/cut/budget.h"
#include "fxt/writer.h"

struct counters;

/* Writes as many as the budget admits. */
struct counters *counters_new(struct budget *budget, struct fxt_writer *writer);
void counters_add(struct counters *counters, const struct fxt_record *sample);

/* Writes what is still held back, and frees it. */
void counters_finish(struct counters *counters);

#endif
