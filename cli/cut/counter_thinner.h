/* Thins each counter to the extremes of every so many samples, to fit the counters' quota. */
#ifndef CLI_CUT_COUNTER_THINNER_H
#define CLI_CUT_COUNTER_THINNER_H

#include "cli/cut/budget.h"
#include "fxt/write/writer.h"

struct counter_thinner;

/* It writes the samples that stay to `writer`. Both arguments must outlive it. */
struct counter_thinner *counter_thinner_new(struct budget *budget, struct fxt_writer *writer);
void counter_thinner_add(struct counter_thinner *thinner, const struct fxt_record *sample);

/* Writes the samples that are still held back, and frees the thinner. */
void counter_thinner_finish(struct counter_thinner *thinner);

#endif
