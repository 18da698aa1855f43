/* The functions that a trace calls. FXT identifies them by name, but CTF and trace.dat need
 * addresses, so each gets a synthetic address that is the same in every process. */
#ifndef FORMATS_EVENTS_FUNCTION_TABLE_H
#define FORMATS_EVENTS_FUNCTION_TABLE_H

#include <glib.h>

#include "fxt/record.h"

#define CALL_CATEGORY "function"
#define CALL_SOURCE "source"

enum { FUNCTION_FIRST_ADDRESS = 0x1000000, FUNCTION_SPACING = 16 };

struct named_function {
    struct fxt_string name, source; /* both are also terminated */
    uint32_t index;
};

static inline uint64_t function_export_address(const struct named_function *function)
{
    return FUNCTION_FIRST_ADDRESS + (uint64_t)function->index * FUNCTION_SPACING;
}

struct function_table {
    GPtrArray *all; /* by index */
    GHashTable *by_text;
};

struct function_table *function_table_new(void);
void function_table_free(struct function_table *functions);

/* Returns the function with this name and source, adding it if it is new. The table owns it. */
const struct named_function *function_table_intern(struct function_table *functions,
                                                   struct fxt_string name,
                                                   struct fxt_string source);

/* Adds a string to the running hash `seed`. */
guint hash_text(guint seed, struct fxt_string text);

/* The source of a call, if that is its first argument; else empty. */
static inline struct fxt_string call_source(const struct fxt_record *record)
{
    bool has_source = record->argument_count > 0 &&
                      record->arguments[0].type == FXT_ARGUMENT_STRING &&
                      fxt_string_is(record->arguments[0].name, CALL_SOURCE);

    return has_source ? record->arguments[0].string : fxt_string("");
}

/* A complete call with no argument but its source, as nearly all are. */
struct plain_call {
    struct fxt_thread thread;
    const struct named_function *function;
    uint64_t start, end;
};

typedef void plain_call_handler(void *context, const struct plain_call *call);

static inline bool is_plain_call(const struct fxt_record *record)
{
    return record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE &&
           record->argument_count == (call_source(record).length > 0) &&
           fxt_string_is(record->category, CALL_CATEGORY);
}

/* Returns a call of the function as a begin event, with no time or thread set. It points to
 * `source`. */
struct fxt_record call_record(const struct named_function *function, struct fxt_argument *source);

#endif
