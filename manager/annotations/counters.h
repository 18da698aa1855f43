/* A program's counters. Each argument of each is a series; when they outgrow their share of the
 * budget, the longest is thinned to its minima and maxima. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_COUNTERS_H
#define MANAGER_ANNOTATIONS_COUNTERS_H

#include "manager/annotations/annotation.h"
#include "manager/drain/decoder.h"

struct counters *counters_new(void);
void counters_free(struct counters *counters);

void counters_add(struct decoder *decoder, const struct event *event,
                  const struct annotation *annotation);

/* For when no more will come: makes timeline events of them. */
void counters_flush(struct recording *recording);

#endif
