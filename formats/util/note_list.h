/* The errors of a conversion, and its notes for the user: what it left out, changed or could not be
 * sure of. */
#ifndef FORMATS_UTIL_NOTE_LIST_H
#define FORMATS_UTIL_NOTE_LIST_H

#include <glib.h>
#include <stdbool.h>

#define FORMATS_ERROR g_quark_from_static_string("fxtprof-formats")

/* These set the error and return false. */
bool formats_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool formats_fail_to_write(GError **error, int errno_value);

/* Makes a list of notes, an array that owns its strings. */
GPtrArray *note_list_new(void);

/* Adds a note, unless the list already has the same one. */
void note_list_add(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
