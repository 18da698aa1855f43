/* The types of event that a CTF or trace.dat file must declare: one for each distinct name and list
 * of fields. */
#ifndef FORMATS_EVENTS_EVENT_TYPES_H
#define FORMATS_EVENTS_EVENT_TYPES_H

#include <glib.h>

#include "formats/events/flat_event.h"

enum { MAX_EVENT_TYPES = 60000 }; /* trace.dat numbers them in 16 bits */

struct event_type {
    unsigned index;
    const char *system, *name; /* not copied from the event, so they must be constants */
    unsigned count;
    struct {
        enum fxt_argument_type type;
        char *identifier;
    } fields[];
};

struct event_types {
    GPtrArray *all; /* by index */
    GHashTable *by_signature;
    GString *signature;
};

void event_types_init(struct event_types *types);
void event_types_clear(struct event_types *types);

/* Returns the event's type, adding it if it is new. Returns NULL, with `error` set, if there are
 * too many. */
const struct event_type *event_types_find(struct event_types *types, const struct flat_event *event,
                                          GError **error);

/* In both formats a field's name must be a C identifier that is unique in its event. So any other
 * byte is written as _xHH_, and _x_, which decodes to nothing, is appended to make a name unique.
 * This returns the original name, for g_free. */
char *field_name_from_identifier(const char *identifier);

#endif
