/* The functions that a trace calls. FXT knows them by name; CTF and trace.dat want addresses, so
 * each gets a made-up one that stands for it in every process. */
#ifndef FORMATS_FUNCTIONS_H
#define FORMATS_FUNCTIONS_H

#include <glib.h>

#include "fxt/record.h"

#define CALL_CATEGORY "function"
#define CALL_SOURCE "source"

enum { FUNCTION_FIRST_ADDRESS = 0x1000000, FUNCTION_SPACING = 16 };

struct function {
    struct fxt_string name, source; /* both terminated too */
    uint32_t index;
};

static inline uint64_t function_address(const struct function *function)
{
    return FUNCTION_FIRST_ADDRESS + (uint64_t)function->index * FUNCTION_SPACING;
}

enum { FUNCTION_CACHE_BITS = 12 };

struct functions {
    GPtrArray *all; /* by index */
    GHashTable *by_text;
    const struct function *recent[1 << FUNCTION_CACHE_BITS];
};

struct functions *functions_new(void);
void functions_free(struct functions *functions);

/* Adds it if it is new. Fastest when equal names keep coming from the same place in memory. */
const struct function *functions_find(struct functions *functions, struct fxt_string name,
                                      struct fxt_string source);

guint hash_text(guint seed, struct fxt_string text);

/* The source of a call, if that is its first argument; else empty. */
static inline struct fxt_string call_source(const struct fxt_record *record)
{
    bool has_source = record->argument_count > 0 &&
                      record->arguments[0].type == FXT_ARGUMENT_STRING &&
                      fxt_string_is(record->arguments[0].name, CALL_SOURCE);

    return has_source ? record->arguments[0].string : fxt_string("");
}

#endif
