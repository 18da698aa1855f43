/* Thins counters to the lowest and the highest of each so many samples, so that peaks survive. */
#ifndef CLI_CUT_COUNTER_THINNER_H
#define CLI_CUT_COUNTER_THINNER_H

#include "cli/cut/budget.h"
#include "fxt/writer.h"

struct counter_thinner;

/* Writes as many as the budget admits. */
struct counter_thinner *counter_thinner_new(struct budget *budget, struct fxt_writer *writer);
void counter_thinner_add(struct counter_thinner *counters, const struct fxt_record *sample);

/* Writes what is still held back, and frees it. */
void counter_thinner_finish(struct counter_thinner *counters);

#endif
