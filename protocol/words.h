/* Pieces of typed text, compared without regard to case, spaces around them or the locale. */
#ifndef PROTOCOL_WORDS_H
#define PROTOCOL_WORDS_H

#include <stdbool.h>
#include <stddef.h>

struct word {
    const char *text;
    size_t length;
};

/* The text without the white space at its ends. */
struct word word_of(const char *text);

/* Whether the word equals `name`, and whether it is a prefix of `name`. */
bool word_is(struct word word, const char *name);
bool word_begins(struct word word, const char *name);

/* Takes the next item of a list separated by commas, semicolons or spaces; false at its end. */
bool word_next(const char **list, struct word *item);

#endif
