/* A program's counters. Each argument of a counter is one series. When the series outgrow their
 * share of the budget, the longest is thinned to its minima and maxima. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_COUNTERS_H
#define MANAGER_ANNOTATIONS_COUNTERS_H

#include "manager/annotations/annotation.h"
#include "manager/state/decode_context.h"

extern const struct event_family COUNTER_FAMILY;

void counters_add(struct decoder *decoder, const struct event *event,
                  const struct annotation *annotation);

#endif
