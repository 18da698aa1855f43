/* Collects the sorted items that have the same time, and puts them in the order in which they nest.
 *
 * That is the order of the file, by which Perfetto decides which slice a flow event belongs to,
 * with one correction. Many producers write a slice when it ends, and so after its children. Such a
 * slice moves ahead of the shorter ones that start with it, and so does the end of an earlier
 * slice. */
#ifndef FORMATS_EXPORT_TIE_GROUP_H
#define FORMATS_EXPORT_TIE_GROUP_H

#include "formats/util/timed_item.h"
#include "fxt/record.h"

/* A larger group is cut into several, to bound its memory. */
enum { TIE_GROUP_MAX_BYTES = 16 << 20 };

/* What a group knows of one track. A zeroed struct is ready for use. */
struct track_ties {
    uint64_t group;        /* the number of the group that the rest is about */
    uint64_t earliest_end; /* of its complete slices that have a length */
    unsigned begun;        /* its begin events that have not ended */
};

struct tie {
    uint64_t rank; /* the higher comes first */
    size_t offset; /* of the item in `items` */
};

/* A zeroed struct is an empty group. */
struct tie_group {
    struct tie *ties;
    size_t count, capacity;
    char *items;
    size_t used, size;
    uint64_t number;
    bool is_disordered;
};

/* Copies the item and its payload. `type` is FXT_EVENT_INSTANT for whatever is not an event. */
void tie_group_add(struct tie_group *group, const struct timed_item *item, enum fxt_event_type type,
                   struct track_ties *track);

void tie_group_sort(struct tie_group *group);

static inline struct timed_item *tie_group_item(const struct tie_group *group, size_t index)
{
    return (void *)(group->items + group->ties[index].offset);
}

/* The first makes the group ready for the next time, and the second frees its memory. */
void tie_group_empty(struct tie_group *group);
void tie_group_clear(struct tie_group *group);

#endif
