/* What a conversion has to tell its user: what it left out, changed or could not be sure of. */
#ifndef FORMATS_NOTES_H
#define FORMATS_NOTES_H

#include <glib.h>

#include "fxt/record.h"

#define FORMATS_ERROR g_quark_from_static_string("fxtprof-formats")

/* These set the error and return false. */
bool formats_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool formats_fail_to_write(GError **error, int errno_value);

/* Notes are a GPtrArray of strings that it owns. A repeated note is kept once. */
GPtrArray *notes_new(void);
void notes_add(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Counts the records that a format has no place for. Start with zeros. */
struct omissions {
    uint64_t records[FXT_UNKNOWN + 1];
    bool profile, perfetto_data;
};

/* Ignores the records that are only FXT's own bookkeeping. */
void omissions_count(struct omissions *omissions, const struct fxt_record *record);
void omissions_tell(const struct omissions *omissions, const char *format_name, GPtrArray *notes);

#endif
