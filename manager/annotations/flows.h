/* A program's flows. Each two events in a row make an arrow, which is kept or left out by its
 * length, together with the slices at both its ends. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_FLOWS_H
#define MANAGER_ANNOTATIONS_FLOWS_H

#include "manager/annotations/annotation.h"
#include "manager/drain/decoder.h"

struct flows *flows_new(void);
void flows_free(struct flows *flows);

void flows_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation);

/* For when no more will come: joins the flows that go from one process to another. */
void flows_flush(struct recording *recording);

#endif
