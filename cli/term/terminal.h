/* Colour, the terminal's width, and escaping of untrusted text. */
#ifndef CLI_TERM_TERMINAL_H
#define CLI_TERM_TERMINAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum cli_style {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_DIM,
    CLI_RED,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_CYAN,
    CLI_REVERSE
};

/* Whether the stream is a terminal that understands escape sequences. */
bool cli_is_terminal(FILE *stream);

/* False if NO_COLOR is set. */
bool cli_allows_colour(void);

/* The escape sequence for a style; "" unless the stream is a terminal and NO_COLOR is unset. */
const char *cli_style(FILE *stream, enum cli_style style);

/* Columns of the terminal, which COLUMNS overrides; 0 if the stream is not a terminal. */
unsigned cli_terminal_width(FILE *stream);

/* Returns a stream in memory that passes for a terminal of this width, with all styles. Only one
 * may be open. The second function closes it, and returns its lines, which the caller frees. */
FILE *cli_capture_begin(unsigned width);
char **cli_capture_end(void);

/* If a sequence from cli_style comes next in `*text`, steps over it and returns true. */
bool cli_take_style(const char **text, enum cli_style *style);

/* Appends the text with its control characters, direction overrides and invalid bytes escaped, as
 * \x1b or \u202e. The result is valid UTF-8 on one line. */
void cli_append_printable(GString *out, const char *text, size_t length);

/* Returns a copy that is escaped in the same way. The caller frees it. */
char *cli_printable(const char *text);

#endif
