/* The fields of a CTF event, as libbabeltrace2 has decoded them. */
#ifndef FORMATS_CTF_FIELDS_H
#define FORMATS_CTF_FIELDS_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "formats/events/flat_event.h"

/* Adds the members of `structure`, which may be NULL, to `out`. A value that FXT has no type for
 * becomes text, kept in `texts`. For one of our own exports, the original names and types are
 * restored. */
void ctf_read_fields(const bt_field *structure, bool is_ours, GStringChunk *texts,
                     struct flat_event *out);

/* These return false or an empty string if `structure` is NULL or has no such member of that
 * type. */
bool ctf_member_number(const bt_field *structure, const char *name, uint64_t *value);
struct fxt_string ctf_member_text(const bt_field *structure, const char *name);

#endif
