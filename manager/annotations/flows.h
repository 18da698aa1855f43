/* A program's flows. Two successive events of a flow make an arrow, which is kept or left out by
 * its length, together with the slices at its ends. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_FLOWS_H
#define MANAGER_ANNOTATIONS_FLOWS_H

#include "manager/annotations/annotation.h"
#include "manager/state/decode_context.h"

extern const struct event_family FLOW_FAMILY;

void flows_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation);

#endif
