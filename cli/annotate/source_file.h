/* A source file's lines, and where a function lies in them. Lines are numbered from 1. */
#ifndef CLI_ANNOTATE_SOURCE_FILE_H
#define CLI_ANNOTATE_SOURCE_FILE_H

#include <glib.h>
#include <stdint.h>

struct source_file {
    char *path;           /* where it was found */
    uint64_t modified_ns; /* on the wall clock */
    GPtrArray *lines;     /* made printable, with tabs expanded and no line ends */
};

struct line_range {
    uint32_t first, last;
};

/* Looks for the end of `path` in each of `folders`, the longest end first, and then at `path`
 * itself. `folders` may be NULL. */
struct source_file *source_file_read(const char *path, char **folders, GError **error);

/* `file` may be NULL. */
void source_file_free(struct source_file *file);

/* Widens a range of lines, which must exist, to the function of this name that holds them. The
 * trace does not say where a function ends, so this goes by indentation. Where that fails, it adds
 * a few lines. */
struct line_range source_file_function(const struct source_file *file, const char *name,
                                       struct line_range inside);

#endif
