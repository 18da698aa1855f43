/* The types of event that a CTF or trace.dat file must declare: one for each name and list of
 * fields met. */
#ifndef FORMATS_EVENTS_EVENT_TYPES_H
#define FORMATS_EVENTS_EVENT_TYPES_H

#include <glib.h>

#include "formats/events/flat_event.h"

enum { MAX_EVENT_TYPES = 60000 }; /* trace.dat numbers them in 16 bits */

struct event_type {
    unsigned index;
    const char *system, *name; /* those of the first event, so they must be constants */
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

/* Adds the type if it is new. NULL, with `error` set, past the limit. */
const struct event_type *event_types_find(struct event_types *types, const struct flat_event *event,
                                          GError **error);

/* Both formats take only C identifiers, each once, as the names of fields. So any other byte is
 * written as _xHH_, and _x_, which stands for nothing, sets a name apart. This undoes that. */
char *field_name_from_identifier(const char *identifier);

#endif
