/* Joins the two ends of an arrow, which come from different threads and may be decoded in either
 * order. An end whose other end never comes is kept as a plain slice. Safe on any thread. */
#ifndef MANAGER_TIMELINE_THREAD_FLOWS_H
#define MANAGER_TIMELINE_THREAD_FLOWS_H

#include "manager/timeline/timeline_event.h"

struct arrows;

enum arrow_end { ARROW_CAUSE, ARROW_EFFECT };

/* Ids are unique within their scope, such as the provider that made them up. */
struct arrow_id {
    uint64_t scope, id;
};

/* `keep` takes over each finished mark. */
struct arrows *arrows_new(void (*keep)(void *context, struct mark *mark), void *context);
void arrows_free(struct arrows *arrows);

/* Takes over the reference. */
void arrows_add(struct arrows *arrows, struct arrow_id id, enum arrow_end end, struct mark *mark);

/* Gives up on the ends that are still missing. */
void arrows_flush(struct arrows *arrows);

#endif
