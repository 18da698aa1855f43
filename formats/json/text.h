/* Any bytes as a JSON string. */
#ifndef FORMATS_JSON_TEXT_H
#define FORMATS_JSON_TEXT_H

#include <glib.h>

#include "fxt/record.h"

/* Appends the text in double quotes. Control characters, C1 and the line separators included, are
 * escaped, so the result is safe on a terminal too. Each byte of invalid UTF-8 becomes U+FFFD. */
void json_append_string(GString *out, struct fxt_string text);

/* Appends a number that reads back exactly, in any locale. JSON has no infinity or NaN: those
 * become the strings "Infinity", "-Infinity" and "NaN". */
void json_append_double(GString *out, double value);

/* Perfetto 47 multiplies a time by its unit and drops the fraction, which can lose a nanosecond.
 * This returns whether it would; another tenth of one then prevents that. */
static inline bool needs_another_digit(uint64_t nanoseconds, double unit)
{
    return (double)nanoseconds / unit * unit < (double)nanoseconds;
}

#endif
