#include "protocol/trigger_list.h"

#include <string.h>

#include "protocol/annotations.h"
#include "protocol/pattern_list.h"
#include "protocol/quantity.h"

/* The last `>` starts the limit. The pattern may contain others, as in `vector<int>::*`. */
static bool parse(struct word item, struct word *pattern, uint64_t *limit_ns)
{
    const char *sign = memrchr(item.text, '>', item.length);
    char limit[64] = "";

    if (!sign)
        return false;
    const char *number = sign + 1 + (sign[1] == '=');
    const size_t length = (size_t)(item.text + item.length - number);
    if (length >= sizeof limit)
        return false;
    memcpy(limit, number, length);
    while (sign > item.text && sign[-1] == ' ')
        sign--;
    *pattern = (struct word){item.text, (size_t)(sign - item.text)};
    return pattern->length > 0 && quantity_parse_duration(limit, limit_ns);
}

bool trigger_list_next(const char **list, struct word *pattern, uint64_t *limit_ns)
{
    struct word item;

    return pattern_list_next(list, &item) && parse(item, pattern, limit_ns);
}

bool trigger_list_is_valid(const char *list)
{
    struct word item, pattern;
    uint64_t limit_ns;

    for (unsigned count = 1; pattern_list_next(&list, &item); count++)
        if (count > MAX_TRIGGERS || !parse(item, &pattern, &limit_ns))
            return false;
    return true;
}
