/* The names of a module's functions, where a symbol alone does not give them: versions for several
 * processors, functions that share an address, and Fortran. This header is private to
 * symbolizer/. */
#ifndef SYMBOLIZER_FUNCTION_NAMES_H
#define SYMBOLIZER_FUNCTION_NAMES_H

#include "symbolizer/modules.h"

/* Returns the name to show for the function. Like every name here, it lives as long as the
 * symbolizer. */
const char *function_name_of_symbol(struct symbol_file *file, const struct elf_symbol *function);

/* The same for a function that has no ELF symbol. `place->symbol` must be set. */
const char *function_name_of_place(struct symbol_file *file, const struct source_place *place);

/* Returns the name for calls of the code at `address`, if that is a part that gcc has split off or
 * an implementation of an indirect function. Otherwise returns NULL. `function` is the symbol that
 * starts there, or NULL. */
const char *function_name_of_callee(struct symbol_file *file, uint64_t address,
                                    const struct elf_symbol *function);

/* Appends the name of each symbol that has the function's address. */
void function_names_of_aliases(struct symbol_file *file, const struct elf_symbol *function,
                               GPtrArray *names);

/* Appends every name of each indirect function that the code at `address` implements. */
void function_names_implemented(struct symbol_file *file, uint64_t address, GPtrArray *names);

/* If different functions have this one's address, appends their names in alphabetical order and
 * returns true. */
bool function_names_folded(struct symbol_file *file, const struct elf_symbol *function,
                           GPtrArray *names);

#endif
