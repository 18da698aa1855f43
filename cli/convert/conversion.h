/* What convert and merge share. */
#ifndef CLI_CONVERT_CONVERSION_H
#define CLI_CONVERT_CONVERSION_H

#include <glib.h>
#include <stdbool.h>

/* Like cli_overwrites_input, but also true of an output inside a CTF trace's folder. */
bool conversion_overwrites_input(const char *output, const char *input);

/* Shows the progress of reading the input. */
void conversion_progress(double share);

/* Prints the error or, if it is NULL, the notes. Returns the exit status. */
int conversion_end(const GPtrArray *notes, const GError *error);

#endif
