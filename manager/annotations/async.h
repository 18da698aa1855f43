/* A program's async events. A beginning, its instants and its end are kept or left out together,
 * by their length. Safe on any thread. */
#ifndef MANAGER_ANNOTATIONS_ASYNC_H
#define MANAGER_ANNOTATIONS_ASYNC_H

#include "manager/annotations/annotation.h"
#include "manager/drain/decoder.h"

struct async *async_new(void);
void async_free(struct async *async);

void async_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation);

/* For when no more will come: ends those that are open, as unfinished. */
void async_flush(struct recording *recording);

#endif
