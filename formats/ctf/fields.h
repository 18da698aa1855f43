/* The fields of a CTF event, as libbabeltrace2 has decoded them. */
#ifndef FORMATS_CTF_FIELDS_H
#define FORMATS_CTF_FIELDS_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "formats/events/flat_event.h"

/* Adds the members of a structure, which may be NULL. What FXT has no type for becomes text, kept
 * in `texts`. In one of our own exports, names and types are restored to what they were. */
void ctf_read_fields(const bt_field *structure, bool is_ours, GStringChunk *texts,
                     struct flat_event *out);

/* False, or empty, if the structure is NULL or has no such member of that type. */
bool ctf_member_number(const bt_field *structure, const char *name, uint64_t *value);
struct fxt_string ctf_member_text(const bt_field *structure, const char *name);

#endif
