/* What a conversion has to tell its user: what it left out, changed or could not be sure of. */
#ifndef FORMATS_UTIL_NOTE_LIST_H
#define FORMATS_UTIL_NOTE_LIST_H

#include <glib.h>
#include <stdbool.h>

#define FORMATS_ERROR g_quark_from_static_string("fxtprof-formats")

/* These set the error and return false. */
bool formats_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool formats_fail_to_write(GError **error, int errno_value);

/* Notes are a GPtrArray of strings that it owns. A repeated note is kept once. */
GPtrArray *note_list_new(void);
void note_list_add(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
