/* Gives names and lines to what a trace recorded without them. */
#ifndef CLI_SYMBOLIZE_RENAMER_H
#define CLI_SYMBOLIZE_RENAMER_H

#include "analysis/profile/profile.h"
#include "fxt/record.h"
#include "symbolizer/symbolizer.h"

#define OFFSET_SEPARATOR "+0x" /* as in "module+0xoffset" */

struct traced_module {
    char *path, *build_id; /* the build id is NULL if it has none */
    struct symbol_file *file;
    GHashTable *pids; /* of the processes known to have loaded it */

    /* The addresses that had no name in the trace: those that now have one, and the rest. */
    GHashTable *named, *unnamed;
    bool was_partly_read; /* a note of the trace says that its debug information was */
    bool has_lines;       /* a lookup of such a module has found one */
    bool instrumented;    /* one of those addresses is a traced function's */
};

struct location {
    struct traced_module *module;
    uint64_t address;
};

struct renamer;

/* `options` may be NULL for the symbolizer's defaults. */
struct renamer *renamer_new(const struct symbolizer_options *options);
void renamer_free(struct renamer *renamer);

/* Returns the module, after adding it if it is new. It belongs to the renamer. */
struct traced_module *renamer_module(struct renamer *renamer, const char *path,
                                     const char *build_id);

/* Every struct traced_module so far. The array belongs to the renamer. */
const GPtrArray *renamer_modules(const struct renamer *renamer);

/* Records that the trace calls the function at this location `name`, for renamer_function. */
void renamer_add_function(struct renamer *renamer, const char *name, struct location at);

/* Records whether a name was found for an address that had none in the trace. */
void renamer_count(struct location at, bool named);

/* Adds the module of an FXT_MODULE record, and notes that the record's process loaded it. */
void renamer_add_module(struct renamer *renamer, const struct fxt_record *record);

/* Frees `profile` and returns a new one with the names filled in and with inlined calls added to
 * its stacks. Call it before renamer_function and renamer_text. */
struct profile *renamer_rename_profile(struct renamer *renamer, struct profile *profile);

/* Returns the function that a slice of this name stands for in the process, or NULL if that is
 * unknown or ambiguous. */
const struct symbol *renamer_function(struct renamer *renamer, const char *name, uint64_t pid);

/* Returns a copy of the text in which each "module+0xoffset" is replaced by the name of a variable
 * or function, or NULL if nothing changes. The caller frees it. `pid` is 0 if unknown. */
char *renamer_text(struct renamer *renamer, const char *text, uint64_t pid);

#endif
