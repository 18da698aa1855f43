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

/* Counts a record that is left out. Those that only maintain FXT's tables are never reported. */
void omissions_count(struct omissions *omissions, const struct fxt_record *record);

/* Adds a note that lists what was left out, if anything was. */
void omissions_report(const struct omissions *omissions, const char *format_name, GPtrArray *notes);

#endif
