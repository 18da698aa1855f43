#include "protocol/pattern_list.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The symbols of `operator<<`, `operator->` and `operator,(` are not brackets or separators. */
static size_t operator_length(const char *text)
{
    static const char KEYWORD[] = "operator";
    const size_t keyword = strlen(KEYWORD);

    if (strncmp(text, KEYWORD, keyword) != 0)
        return 0;
    if (strncmp(text + keyword, ",(", 2) == 0)
        return keyword + 1;
    return keyword + strspn(text + keyword, "<=>-");
}

static size_t item_length(const char *text)
{
    size_t length = 0;

    for (unsigned open = 0; !strchr(open ? "\r\n\t;" : "\r\n\t;,", text[length]);) {
        const size_t operator_bytes = operator_length(text + length);
        if (strchr("<([{", text[length]))
            open++;
        else if (strchr(">)]}", text[length]) && open > 0)
            open--;
        length += operator_bytes ? operator_bytes : 1;
    }
    return length;
}

bool pattern_list_next(const char **list, struct word *item)
{
    const char *start = *list + strspn(*list, " \r\n\t;,");
    size_t length = item_length(start);

    *list = start + length;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    *item = (struct word){start, length};
    return length > 0;
}

bool pattern_list_is_readable(const char *list)
{
    for (struct word item; pattern_list_next(&list, &item);) {
        char path[PATH_MAX];
        struct stat status;
        if (*item.text != '@')
            continue;
        snprintf(path, sizeof path, "%.*s", (int)item.length - 1, item.text + 1);
        if (access(path, R_OK) < 0 || stat(path, &status) < 0 || S_ISDIR(status.st_mode))
            return false;
    }
    return true;
}
