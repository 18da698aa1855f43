#include "formats/events/event_types.h"

#include "formats/util/note_list.h"

#define FILLER "_x_"

enum { ESCAPE_LENGTH = sizeof "_xHH_" - 1 };

static bool is_escape(const char *text)
{
    return text[0] == '_' && text[1] == 'x' && g_ascii_isxdigit(text[2]) &&
           g_ascii_isxdigit(text[3]) && text[4] == '_';
}

char *field_name_from_identifier(const char *identifier)
{
    GString *name = g_string_new(NULL);

    for (const char *at = identifier; *at;) {
        if (is_escape(at)) {
            g_string_append_c(name, (char)g_ascii_strtoull(at + 2, NULL, 16));
            at += ESCAPE_LENGTH;
        } else if (g_str_has_prefix(at, FILLER)) {
            at += strlen(FILLER);
        } else {
            g_string_append_c(name, *at++);
        }
    }
    return g_string_free(name, false);
}

/* Whether an underscore here could be read as the start of an escape, whatever follows the name. */
static bool looks_escaped(const char *text, size_t length)
{
    size_t digits = 0;

    if (length < 2 || text[1] != 'x')
        return false;
    while (2 + digits < length && g_ascii_isxdigit(text[2 + digits]))
        digits++;
    return (digits == 0 || digits == 2) &&
           (2 + digits == length || !g_ascii_isalnum(text[2 + digits]));
}

/* A leading underscore is escaped too, since the formats use such names themselves. */
static bool is_plain(struct fxt_string name, size_t at)
{
    if (name.text[at] == '_')
        return at > 0 && !looks_escaped(name.text + at, name.length - at);
    return at == 0 ? g_ascii_isalpha(name.text[0]) : g_ascii_isalnum(name.text[at]);
}

static bool is_taken(const struct event_type *type, const char *identifier)
{
    for (unsigned i = 0; i < type->count; i++)
        if (g_str_equal(type->fields[i].identifier, identifier))
            return true;
    return *identifier == '\0';
}

static char *identifier_for(const struct event_type *type, struct fxt_string name)
{
    GString *identifier = g_string_new(NULL);

    for (size_t i = 0; i < name.length; i++) {
        if (is_plain(name, i))
            g_string_append_c(identifier, name.text[i]);
        else
            g_string_append_printf(identifier, "_x%02x_", (unsigned char)name.text[i]);
    }
    if (g_str_has_prefix(identifier->str, "common_")) /* ftrace's own fields */
        g_string_append(identifier, FILLER);
    while (is_taken(type, identifier->str))
        g_string_append(identifier, FILLER);
    return g_string_free(identifier, false);
}

static void free_type(void *pointer)
{
    struct event_type *type = pointer;

    for (unsigned i = 0; i < type->count; i++)
        g_free(type->fields[i].identifier);
    g_free(type);
}

static void free_signature(void *signature)
{
    g_string_free(signature, true);
}

void event_types_init(struct event_types *types)
{
    types->all = g_ptr_array_new_with_free_func(free_type);
    types->by_signature = g_hash_table_new_full((GHashFunc)g_string_hash,
                                                (GEqualFunc)g_string_equal, free_signature, NULL);
    types->signature = g_string_new(NULL);
}

void event_types_clear(struct event_types *types)
{
    g_ptr_array_unref(types->all);
    g_hash_table_unref(types->by_signature);
    free_signature(types->signature);
}

static struct event_type *add_type(struct event_types *types, const struct flat_event *event)
{
    struct event_type *type = g_malloc0(sizeof *type + event->count * sizeof type->fields[0]);

    type->index = types->all->len;
    type->system = event->system;
    type->name = event->name;
    for (; type->count < event->count; type->count++) {
        type->fields[type->count].type = event->fields[type->count].type;
        type->fields[type->count].identifier =
            identifier_for(type, event->fields[type->count].name);
    }
    g_ptr_array_add(types->all, type);
    g_hash_table_insert(types->by_signature,
                        g_string_new_len(types->signature->str, (gssize)types->signature->len),
                        type);
    return type;
}

const struct event_type *event_types_find(struct event_types *types, const struct flat_event *event,
                                          GError **error)
{
    GString *signature = g_string_assign(types->signature, event->name);

    for (unsigned i = 0; i < event->count; i++) {
        struct fxt_string name = event->fields[i].name;
        /* For an empty string, babeltrace2 2.0 prints the field's previous value. A separate type
         * for events with an empty string avoids that. */
        bool is_empty =
            event->fields[i].type == FXT_ARGUMENT_STRING && event->fields[i].string.length == 0;

        g_string_append_c(signature, (char)(2 * event->fields[i].type + is_empty));
        g_string_append_c(signature, (char)name.length);
        g_string_append_c(signature, (char)(name.length >> 8));
        g_string_append_len(signature, name.text, (gssize)name.length);
    }

    const struct event_type *type = g_hash_table_lookup(types->by_signature, signature);
    if (type)
        return type;
    if (types->all->len < MAX_EVENT_TYPES)
        return add_type(types, event);
    formats_fail(error, "the trace has more than %d different lists of argument names",
                 MAX_EVENT_TYPES);
    return NULL;
}
