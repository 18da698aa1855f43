/* The decoder's handlers for annotations other than bare durations. */
#ifndef MANAGER_ANNOTATIONS_ANNOTATION_EVENTS_H
#define MANAGER_ANNOTATIONS_ANNOTATION_EVENTS_H

#include "manager/drain/decoder.h"

void on_annotation(struct decoder *decoder, const struct event *event);
void on_annotation_part(struct decoder *decoder, const struct event *event);

#endif
