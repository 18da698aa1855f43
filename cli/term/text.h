/* Untrusted text laid out in a terminal's columns. */
#ifndef CLI_TERM_TEXT_H
#define CLI_TERM_TEXT_H

#include <glib.h>

#include "cli/term/terminal.h"

/* The columns of the first character of a text that is printable already. */
unsigned character_width(const char *at);

/* The columns that the text takes once it is made printable. */
unsigned text_width(const char *text);

/* Appends the text, made printable. If it needs more than `width` columns, it is abbreviated, and
 * then cut short with an ellipsis. Returns the columns used. */
unsigned text_append_fitted(GString *line, const char *text, unsigned width);

/* The same, but it is only cut short, since it is no name. */
unsigned text_append_cut(GString *line, const char *text, unsigned width);

/* Prints a paragraph, broken at spaces to fit the terminal. `label`, unless NULL, goes in the left
 * margin. */
G_GNUC_PRINTF(4, 5)
void text_paragraph(FILE *stream, enum cli_style style, const char *label, const char *format, ...);

/* Prints an empty line and then the heading, in bold. */
void text_heading(FILE *stream, const char *heading);

#endif
