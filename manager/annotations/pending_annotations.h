/* Holds annotations that wait for another with the same key: process, category and id. Past a
 * limit, the oldest is evicted. It serves one thread at a time. */
#ifndef MANAGER_ANNOTATIONS_PENDING_ANNOTATIONS_H
#define MANAGER_ANNOTATIONS_PENDING_ANNOTATIONS_H

#include "manager/timeline/timeline_event.h"

struct pending_annotations {
    GHashTable *latest; /* for each key */
    GQueue by_age;
};

void pending_init(struct pending_annotations *pending);

/* Frees the table, which must be empty. */
void pending_clear(struct pending_annotations *pending);

/* `like` is any event with the key. Returns the value that was evicted to make room, or NULL. */
void *pending_push(struct pending_annotations *pending, const struct timeline_event *like,
                   void *value);

/* The latest value with the key; NULL if there is none. */
void *pending_peek(const struct pending_annotations *pending, const struct timeline_event *like);
void *pending_pop(struct pending_annotations *pending, const struct timeline_event *like);

/* The value of a link in `by_age`. */
void *pending_value(const GList *link);

/* Returns NULL if the table is empty. */
void *pending_pop_oldest(struct pending_annotations *pending);

#endif
