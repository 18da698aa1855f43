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

    /* Addresses that the trace had no name for, by what became of them. */
    GHashTable *named, *unnamed;
    bool instrumented; /* one of them is a traced function's */
};

struct location {
    struct traced_module *module;
    uint64_t address;
};

struct renamer {
    struct symbolizer *symbolizer;
    GPtrArray *modules;          /* of struct traced_module */
    GHashTable *modules_by_name; /* arrays of them, by the file's name */
    GHashTable *functions;       /* arrays of locations, by the name in the trace */
};

struct renamer *renamer_new(const struct symbolizer_options *options);
void renamer_free(struct renamer *renamer);

/* Adds the module if it is new. */
struct traced_module *renamer_module(struct renamer *renamer, const char *path,
                                     const char *build_id);

/* Notes what became of an address that the trace had no name for. */
void renamer_count(struct location at, bool named);

/* Learns of a module from an FXT_MODULE record. */
void renamer_add_module(struct renamer *renamer, const struct fxt_record *record);

/* Frees `profile` and returns it renamed, with inlined calls added to its stacks. Call it before
 * the two below. */
struct profile *renamer_rename_profile(struct renamer *renamer, struct profile *profile);

/* The function that a slice of this name stands for in a process; NULL if it cannot be told. */
const struct symbol *renamer_function(struct renamer *renamer, const char *name, uint64_t pid);

/* The text with each "module+0xoffset" replaced by a variable's or function's name, for g_free;
 * NULL if nothing changes. `pid` is 0 if unknown. */
char *renamer_text(struct renamer *renamer, const char *text, uint64_t pid);

#endif
