/* The fields of an ftrace event, by the format that libtraceevent has parsed. */
#ifndef FORMATS_DAT_FIELDS_H
#define FORMATS_DAT_FIELDS_H

#include <event-parse.h>
#include <glib.h>

#include "formats/events/flat_event.h"

/* Adds the record's fields to `out`. Any text that it has to build is kept in `texts`. Returns
 * false if the record is too short for its format. */
bool dat_read_fields(struct tep_event *event, struct tep_record *record, GStringChunk *texts,
                     struct flat_event *out);

/* Returns false if `field` is NULL, or the record is too short to hold it. */
bool dat_read_number(struct tep_format_field *field, const struct tep_record *record,
                     uint64_t *value);

#endif
