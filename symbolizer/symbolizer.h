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

struct elf_image;
struct symbolizer;
struct symbol_file;

struct symbolizer_options {
    const char *const *debug_dirs; /* searched before the system's; NULL-terminated, or NULL */
    bool debuginfod;               /* without it, nothing is asked of the network */
    /* Also read lines from the compressed debug files of the system's packages. Their names are
     * always read, but inflating libc's lines takes longer than many programs run. */
    bool system_lines;
    bool finds_ifuncs;     /* reads their resolvers, to name their implementations */
    bool reads_signatures; /* also reads the locations of variables; see values/signature.h */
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

/* False if symbolizer_add would have no use for a descriptor. `build_id` is in lower case. */
bool symbolizer_wants_descriptor(const struct symbolizer *symbolizer, const char *path,
                                 const char *build_id);

/* Returns why the module cannot be read, or NULL if it can. */
const char *symbol_file_problem(struct symbol_file *file);

/* Opens the module's own file, for elf_image_free. The image may be used on another thread. Returns
 * NULL if the file cannot be opened or is no longer the one that was loaded. */
struct elf_image *symbol_file_open(struct symbol_file *file);

/* The same, but it prefers the file that is at `path` now, if that has the module's build id. */
struct elf_image *symbol_file_open_at(struct symbol_file *file, const char *path);

/* If the lookups so far have met debug information that could not be read, returns a message: the
 * module's path, UNREAD_PART_TEXT, and which file it was and why. Otherwise returns NULL. */
#define UNREAD_PART_TEXT " lacks some names, lines or inlined calls: "
const char *symbol_file_unread_part(struct symbol_file *file);

/* Returns a message about a file in the debug folders that has the module's name but another build
 * id, or NULL if there is none. */
const char *symbol_file_mismatch(struct symbol_file *file);

/* Returns the function that starts at or contains `address`, with the place of its definition. It
 * is never NULL. */
const struct symbol *symbol_file_function(struct symbol_file *file, uint64_t address);

/* The same for an address at which calls enter. A part that gcc has split off is marked
 * FUNCTION_PART, an implementation of an indirect function (ifunc) has the name of that, and a
 * symbol that only contains the address does not name it. */
const struct symbol *symbol_file_callee(struct symbol_file *file, uint64_t address);

/* If `address` is the PLT stub of a function that has several versions, returns the address of its
 * resolver, which can be named from a debug file alone. Otherwise returns `address`. */
uint64_t symbol_file_behind_stub(struct symbol_file *file, uint64_t address);

/* Whether any implementation was found for the indirect function that has this resolver. */
bool symbol_file_has_implementations(struct symbol_file *file, uint64_t resolver);

/* In a non-PIE program, the address of a library's function is the program's PLT entry for it, even
 * as seen from the library. The first function returns the symbol of such an entry, or NULL for any
 * other address. The second returns the address of entry `index`, or 0 past the last. */
const char *symbol_file_import_at(struct symbol_file *file, uint64_t address);
uint64_t symbol_file_import(struct symbol_file *file, unsigned index);

/* Returns the address of the function that the module exports as `symbol`, or 0. */
uint64_t symbol_file_export(struct symbol_file *file, const char *symbol);

/* Returns the calls that are active at a return address: the inlined ones, innermost first, and
 * then the real function. Each has the line that it had reached. `*count` is at least 1.
 * A function without a name is called after its start, if the unwind tables give that. */
const struct symbol *symbol_file_frames(struct symbol_file *file, uint64_t return_address,
                                        unsigned *count);

/* Returns a new sorted array of struct range: the code of the function at `address`, with its cold
 * parts. It is empty without debug information. */
GArray *symbol_file_function_code(struct symbol_file *file, uint64_t address);

/* Returns "module+0xoffset". */
const char *symbol_file_address_name(struct symbol_file *file, uint64_t offset);

/* Whether debug information says that the function at `address` has also been inlined somewhere. */
bool symbol_file_is_inlined(struct symbol_file *file, uint64_t address);

/* Returns the compiler of the code at `address`, as DW_AT_producer names it, or NULL without debug
 * information. */
const char *symbol_file_compiler(struct symbol_file *file, uint64_t address);

struct listed_function {
    uint64_t address, size; /* a PLT entry has no size */
    const char *name;       /* NULL for a stub or an ifunc's implementation that has none */
    /* Of strings: the names of all the functions that were folded into this one, or else a Fortran
     * function's symbol; and those that symbol_file_callee may give it. It is valid only during the
     * visit. */
    const GPtrArray *other_names;
    bool is_folded; /* and in a module that calls the hooks */
    bool is_import;
};

/* Visits each address by which the hooks may know a function, once. */
typedef void symbol_visitor(void *context, const struct listed_function *function);
void symbol_file_each_function(struct symbol_file *file, symbol_visitor *visit, void *context);

/* Appends the name of each symbol of the function that starts at `address`, if it has several. The
 * names live as long as the symbolizer. */
void symbol_file_aliases(struct symbol_file *file, uint64_t address, GPtrArray *names);

struct linker_symbol {
    uint64_t address, size;
    const char *name; /* as the linker has it */
    bool is_cold_part;
    bool is_resolver; /* of an indirect function */
    bool is_alias;    /* of the symbol that was visited before it */
};

/* Visits each symbol of a function that the module defines, in the order of addresses. It demangles
 * nothing. */
typedef void linker_symbol_visitor(void *context, const struct linker_symbol *symbol);
void symbol_file_each_symbol(struct symbol_file *file, linker_symbol_visitor *visit, void *context);

#endif
