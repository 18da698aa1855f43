/* Says which of a profile's rows and frames are of one function, and gives each function a label
 * that no other has. A name alone will not do: static functions in two files may share one.
 *
 * A function is known by its name and source file. Without a file, it is known by its module and
 * its start. */
#ifndef ANALYSIS_VIEWS_FUNCTION_NAMES_H
#define ANALYSIS_VIEWS_FUNCTION_NAMES_H

#include "analysis/profile/profile.h"

/* Its strings live as long as the profile. */
struct named_symbol {
    const char *name;  /* never NULL */
    const char *path;  /* of its source file, or else of its module, or else empty */
    const char *label; /* "helper (a.c)" if another has its name, or else the name */
    uint64_t start;    /* in its module, or 0 if unknown */
};

/* Elements that are of one function are the same pointer. */
struct function_names {
    const struct named_symbol **of_function, **of_frame; /* by row */
    GPtrArray *all;                                      /* owns them */
};

/* The caller frees the result before the profile. */
struct function_names *function_names_new(const struct profile *profile);
void function_names_free(struct function_names *names);

/* Returns a new table from each name to an array of the functions that have it. */
GHashTable *function_names_by_name(const struct function_names *names);

/* How many components, from the end, it takes to tell these functions' different paths apart. */
unsigned distinct_path_depth(const GPtrArray *namesakes);

/* The last `depth` components of the path, or all of it. */
const char *path_tail(const char *path, unsigned depth);

#endif
