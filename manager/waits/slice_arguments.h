/* Builds the arguments of a wait's slice. Nothing is copied. */
#ifndef MANAGER_WAITS_SLICE_ARGUMENTS_H
#define MANAGER_WAITS_SLICE_ARGUMENTS_H

#include "fxt/record.h"

struct slice_arguments {
    struct fxt_argument all[6];
    unsigned count;
};

/* Adds nothing if `name` is NULL. */
static inline void add_number_argument(struct slice_arguments *arguments,
                                       enum fxt_argument_type type, const char *name,
                                       uint64_t value)
{
    if (name)
        arguments->all[arguments->count++] =
            (struct fxt_argument){type, fxt_string(name), .unsigned_value = value};
}

static inline void add_flag_argument(struct slice_arguments *arguments, const char *name)
{
    add_number_argument(arguments, FXT_ARGUMENT_BOOL, name, true);
}

static inline void add_text_argument(struct slice_arguments *arguments, const char *name,
                                     const char *text)
{
    arguments->all[arguments->count++] =
        (struct fxt_argument){FXT_ARGUMENT_STRING, fxt_string(name), .string = fxt_string(text)};
}

/* These two come first in the slices of the category "lock". */
static inline void add_object_arguments(struct slice_arguments *arguments, uint64_t object,
                                        const char *name)
{
    add_number_argument(arguments, FXT_ARGUMENT_POINTER, "object", object);
    add_text_argument(arguments, "name", name);
}

#endif
