/* Decodes the annotations of fxtprof.h that have a body, and passes each on by its kind. */
#ifndef MANAGER_ANNOTATIONS_ANNOTATION_EVENTS_H
#define MANAGER_ANNOTATIONS_ANNOTATION_EVENTS_H

#include "manager/state/event_family.h"

extern const struct event_family ANNOTATION_FAMILY;

#endif
