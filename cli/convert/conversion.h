/* What convert and merge share. */
#ifndef CLI_CONVERT_CONVERSION_H
#define CLI_CONVERT_CONVERSION_H

#include <glib.h>
#include <stdbool.h>

/* As cli_overwrites_input, but also for an output inside a CTF trace's folder. */
bool conversion_overwrites_input(const char *output, const char *input);

void conversion_progress(double share);

/* Tells of the error if there is one, and else of the notes. Returns the exit status. */
int conversion_end(const GPtrArray *notes, const GError *error);

#endif
