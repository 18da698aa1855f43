/* From an address in an ELF file to names, files and lines, with libdw.
 *
 * Addresses are the file's own: the run-time address less the load bias. Symbols and debug
 * information are read on first need, and each address is resolved once. Results live as long as
 * their symbolizer. A symbolizer and its files serve one thread at a time. */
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
    bool named; /* false for "module+0xoffset" */
};

/* `options` may be NULL. */
struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Adds the module that was loaded from `path`, reading nothing but its build id. Takes over `fd`,
 * which keeps the contents within reach if the file is replaced; with -1, the module is looked for
 * by path and by build id (hex; NULL or empty if it has none). A file with another build id is
 * never used. Never fails: a module that cannot be read gives unnamed symbols. Adding the same
 * module again gives the same symbol_file. */
struct symbol_file *symbolizer_add(struct symbolizer *symbolizer, const char *path,
                                   const char *build_id, int fd);

/* Why the module cannot be read, or NULL. */
const char *symbol_file_problem(struct symbol_file *file);

/* Describes a file in the debug folders that has the module's name but another build id, or NULL.
 */
const char *symbol_file_mismatch(struct symbol_file *file);

/* The function that starts at or contains `address`, with the place of its definition. */
const struct symbol *symbol_file_function(struct symbol_file *file, uint64_t address);

/* The calls active at a return address: inlined ones first, innermost first, then the real
 * function, each with the line it had reached. `*count` is at least 1. */
const struct symbol *symbol_file_frames(struct symbol_file *file, uint64_t return_address,
                                        unsigned *count);

/* What compiled the code at `address`, as it names itself; NULL without debug information. */
const char *symbol_file_compiler(struct symbol_file *file, uint64_t address);

/* "hot_lock" or "pool+0x40" for an address inside a variable, else NULL. */
const char *symbol_file_variable(struct symbol_file *file, uint64_t address);

/* Visits each function in the symbol table once. */
typedef void symbol_visitor(void *context, uint64_t address, uint64_t size, const char *name);
void symbol_file_each_function(struct symbol_file *file, symbol_visitor *visit, void *context);

#endif
