/* Counts the records that a format has no place for, so that the user can be told. */
#ifndef FORMATS_EXPORT_OMISSIONS_H
#define FORMATS_EXPORT_OMISSIONS_H

#include <glib.h>

#include "fxt/record.h"

/* A zeroed struct is ready for use. */
struct omissions {
    uint64_t records[FXT_UNKNOWN + 1];
    bool profile, perfetto_data;
};

/* Ignores the records that are only FXT's own bookkeeping. */
void omissions_count(struct omissions *omissions, const struct fxt_record *record);
void omissions_report(const struct omissions *omissions, const char *format_name, GPtrArray *notes);

#endif
