/* Builds short text in a fixed buffer, for code that may not call printf. What does not fit is
 * left out; the text is always terminated. */
#ifndef PROTOCOL_LINE_H
#define PROTOCOL_LINE_H

#include <stddef.h>
#include <stdint.h>

struct line {
    char *text;
    size_t size, length;
};

static inline struct line line_in(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct line){buffer, size, 0};
}

static inline void line_add(struct line *line, const char *text)
{
    while (*text && line->length + 1 < line->size)
        line->text[line->length++] = *text++;
    line->text[line->length] = '\0';
}

static inline void line_add_number(struct line *line, uint64_t number)
{
    char digits[21];
    char *first = digits + sizeof digits - 1;

    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    line_add(line, first);
}

#endif
