/* Finds the names, files and lines for addresses in ELF files, with libdw.
 *
 * Addresses are those in the file: the run-time address minus the load bias. Symbols and debug
 * information are read when first needed, and each address is resolved once. Results belong to the
 * symbolizer and live as long as it does. A symbolizer and its files serve one thread at a time. */
#ifndef SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLIZER_SYMBOLIZER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct symbolizer;
struct symbol_file;

struct symbolizer_options {
    const char *const *debug_dirs; /* searched before the system's; NULL-terminated, or NULL */
    bool debuginfod;               /* without it, nothing is asked of the network */
    /* Also read lines from the compressed debug files of the system's packages. Their names are
     * always read, but inflating libc's lines takes longer than many programs run. */
    bool system_lines;
};

struct symbol {
    const char *name; /* demangled; "module+0xoffset" where the file has no name for it */
    const char *file; /* NULL if unknown */
    unsigned line;
    bool named;     /* false for "module+0xoffset" */
    uint64_t start; /* of its code; 0 if unknown, or for a clone or a cold part */
};

/* `options` may be NULL. */
struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Adds the module that was loaded from `path`, and reads only its build id. The symbolizer closes
 * `fd`, through which it can still read the module if the file is replaced. If `fd` is -1, it looks
 * for the module by path and by `build_id` (hex; NULL or empty if there is none). It never uses a
 * file with another build id.
 *
 * This never fails: a module that cannot be read gives unnamed symbols. Adding the same module
 * again returns the same symbol_file. */
struct symbol_file *symbolizer_add(struct symbolizer *symbolizer, const char *path,
                                   const char *build_id, int fd);

/* Returns why the module cannot be read, or NULL if it can. */
const char *symbol_file_problem(struct symbol_file *file);

/* Returns a message about a file in the debug folders that has the module's name but another build
 * id, or NULL if there is none. */
const char *symbol_file_mismatch(struct symbol_file *file);

/* Returns the function that starts at or contains `address`, with the place of its definition. It
 * is never NULL. */
const struct symbol *symbol_file_function(struct symbol_file *file, uint64_t address);

/* Returns the calls that are active at a return address: the inlined ones, innermost first, and
 * then the real function. Each has the line that it had reached. `*count` is at least 1. */
const struct symbol *symbol_file_frames(struct symbol_file *file, uint64_t return_address,
                                        unsigned *count);

/* Returns the compiler of the code at `address`, as DW_AT_producer names it, or NULL without debug
 * information. */
const char *symbol_file_compiler(struct symbol_file *file, uint64_t address);

/* Returns a name such as "hot_lock" or "pool+0x40" if `address` is inside a variable, else NULL. */
const char *symbol_file_variable(struct symbol_file *file, uint64_t address);

/* Visits each function in the symbol table once. */
typedef void symbol_visitor(void *context, uint64_t address, uint64_t size, const char *name);
void symbol_file_each_function(struct symbol_file *file, symbol_visitor *visit, void *context);

#endif
