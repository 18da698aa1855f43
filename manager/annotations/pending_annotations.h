/* Annotations that wait for another of the same process, category and id. Past a limit, the oldest
 * give up. Not safe across threads. */
#ifndef MANAGER_ANNOTATIONS_PENDING_ANNOTATIONS_H
#define MANAGER_ANNOTATIONS_PENDING_ANNOTATIONS_H

#include "manager/timeline/timeline_event.h"

struct pending_annotations {
    GHashTable *latest; /* for each key */
    GQueue by_age;
};

void pending_init(struct pending_annotations *pending);

/* It must be empty. */
void pending_clear(struct pending_annotations *pending);

/* `like` is any event with the key. Returns the value that has had to make room, if any. */
void *pending_push(struct pending_annotations *pending, const struct timeline_event *like,
                   void *value);

/* The latest value with the key; NULL if there is none. */
void *pending_peek(const struct pending_annotations *pending, const struct timeline_event *like);
void *pending_pop(struct pending_annotations *pending, const struct timeline_event *like);

/* Of a link in `by_age`. */
void *pending_value(const GList *link);

/* NULL once it is empty. */
void *pending_pop_oldest(struct pending_annotations *pending);

#endif
