/* Spans of time on threads, sorted for look-ups that mostly land near the one before. */
#ifndef CLI_CUT_SPANS_H
#define CLI_CUT_SPANS_H

#include <glib.h>

#include "fxt/record.h"

struct span {
    struct fxt_thread thread;
    uint64_t start, end;
};

struct spans {
    GArray *items;     /* each begins with a struct span */
    struct span asked; /* a look-up in this range gives `answer`, which is cached */
    struct span *answer;
};

struct spans spans_new(unsigned item_size);
void spans_clear(struct spans *spans);

/* Sorts by thread and start, the longer span first. Look-ups need this order, and they need that no
 * span lies inside another. */
void spans_sort(struct spans *spans);

static inline struct span *spans_at(const struct spans *spans, unsigned index)
{
    return (void *)(spans->items->data + (size_t)index * g_array_get_element_size(spans->items));
}

/* The part of spans_find that runs when the cached answer does not apply. */
struct span *spans_search(struct spans *spans, struct fxt_thread thread, uint64_t time);

/* The thread's first span that ends at `time` or later, or NULL. */
static inline struct span *spans_find(struct spans *spans, struct fxt_thread thread, uint64_t time)
{
    if (time >= spans->asked.start && time <= spans->asked.end &&
        fxt_same_thread(thread, spans->asked.thread))
        return spans->answer;
    return spans_search(spans, thread, time);
}

/* Whether any of the spans overlaps `other` or meets it at an end. */
static inline bool spans_touch(struct spans *spans, const struct span *other)
{
    const struct span *found = spans_find(spans, other->thread, other->start);
    return found && found->start <= other->end;
}

static inline bool span_holds(const struct span *outer, const struct span *inner)
{
    return outer->start <= inner->start && inner->end <= outer->end &&
           fxt_same_thread(outer->thread, inner->thread);
}

static inline uint64_t span_length(const struct span *span)
{
    return span->end - span->start;
}

#endif
