/* A program's async events. An operation's beginning, instants and end are kept or left out
 * together, by its length. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_ASYNC_H
#define MANAGER_ANNOTATIONS_ASYNC_H

#include "manager/annotations/annotation.h"
#include "manager/state/decode_context.h"

extern const struct event_family ASYNC_FAMILY;

void async_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation);

#endif
