/* What a trace can hold, and the lists that choose among it. */
#ifndef PROTOCOL_CATEGORIES_H
#define PROTOCOL_CATEGORIES_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol/words.h"

enum { MAX_CATEGORIES = 5000, MAX_CATEGORY_BYTES = 100 };

enum category {
    CATEGORY_FUNCTION,
    CATEGORY_THREAD,
    CATEGORY_LOCK,
    CATEGORY_HEAP,
    CATEGORY_SCHED,
    CATEGORY_IO,
    CATEGORY_LOG,
    CATEGORY_CPU,
    BUILT_IN_CATEGORIES,
    /* This has no name. Its bit is set whenever the provider records at all. */
    CATEGORY_ANY = 31,
};

static inline uint32_t category_bit(enum category category)
{
    return 1U << category;
}

extern const char *const CATEGORY_NAMES[BUILT_IN_CATEGORIES];

/* A list holds names, prefixes ("net*") and removals ("-heap"); the last item that matches
 * decides. NULL, an empty list and one that starts with a removal start from everything. */
bool category_list_allows(const char *list, const char *name);

/* Whether one item of a list, be it a removal or not, is about the category. */
bool category_item_matches(struct word item, const char *name);

/* Whether the list respects MAX_CATEGORIES and MAX_CATEGORY_BYTES. */
bool category_list_within_limits(const char *list);

#endif
