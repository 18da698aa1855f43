#include "protocol/categories.h"

const char *const CATEGORY_NAMES[BUILT_IN_CATEGORIES] = {
    [CATEGORY_FUNCTION] = "function", [CATEGORY_THREAD] = "thread", [CATEGORY_LOCK] = "lock",
    [CATEGORY_HEAP] = "heap",         [CATEGORY_SCHED] = "sched",   [CATEGORY_IO] = "io",
    [CATEGORY_LOG] = "log",           [CATEGORY_CPU] = "cpu",
};

bool category_item_matches(struct word item, const char *name)
{
    const bool removes = item.text[0] == '-';
    const struct word pattern = {item.text + removes, item.length - removes};

    if (pattern.length > 0 && pattern.text[pattern.length - 1] == '*')
        return word_begins((struct word){pattern.text, pattern.length - 1}, name);
    return word_is(pattern, name) || word_is(pattern, "all");
}

bool category_list_allows(const char *list, const char *name)
{
    bool allowed = true;
    struct word item;

    for (bool first = true; list && word_next(&list, &item); first = false) {
        bool removes = item.text[0] == '-';
        if (first)
            allowed = removes;
        if (category_item_matches(item, name))
            allowed = !removes;
    }
    return allowed;
}

bool category_list_within_limits(const char *list)
{
    struct word item;

    for (unsigned count = 1; word_next(&list, &item); count++)
        if (count > MAX_CATEGORIES || item.length - (item.text[0] == '-') > MAX_CATEGORY_BYTES)
            return false;
    return true;
}
