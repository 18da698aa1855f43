/* Puts an instant on the timeline for each span that has exceeded the limit of a TRIGGER. */
#ifndef MANAGER_ANNOTATIONS_SLOW_SPANS_H
#define MANAGER_ANNOTATIONS_SLOW_SPANS_H

#include "manager/state/process_state.h"
#include "protocol/annotations.h"

extern const struct event_family TRIGGER_FAMILY;

/* The name of the span's function or label at that moment. It lives as long as the recording. */
const char *slow_span_name(struct process_state *process, const struct slow_span *span,
                           uint64_t ticks);

#endif
