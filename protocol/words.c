#include "protocol/words.h"

#include <string.h>

#define SPACES " \t\r\n"

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

struct word word_of(const char *text)
{
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    return (struct word){text, length};
}

bool word_begins(struct word word, const char *name)
{
    for (size_t i = 0; i < word.length; i++)
        if (lower(word.text[i]) != lower(name[i]))
            return false;
    return true;
}

bool word_is(struct word word, const char *name)
{
    return word_begins(word, name) && name[word.length] == '\0';
}

bool word_next(const char **list, struct word *item)
{
    item->text = *list + strspn(*list, SPACES ",;");
    item->length = strcspn(item->text, SPACES ",;");
    *list = item->text + item->length;
    return item->length > 0;
}
