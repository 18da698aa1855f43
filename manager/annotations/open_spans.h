/* After a gap in a track, a context reopens the calls that the thread is in. This does the same for
 * its annotated durations, and restores the true starts of the spans that TRIGGER times. */
#ifndef MANAGER_ANNOTATIONS_OPEN_SPANS_H
#define MANAGER_ANNOTATIONS_OPEN_SPANS_H

#include "manager/state/decode_context.h"

void on_open_spans(struct decoder *decoder, const struct event *event);

#endif
