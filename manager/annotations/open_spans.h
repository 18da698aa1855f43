/* After a gap in a track, a context opens the calls that the thread is inside. This does the same
 * for its annotated durations, and gives back their true starts to the spans that TRIGGER times. */
#ifndef MANAGER_ANNOTATIONS_OPEN_SPANS_H
#define MANAGER_ANNOTATIONS_OPEN_SPANS_H

#include "manager/drain/decoder.h"

void on_open_spans(struct decoder *decoder, const struct event *event);

#endif
