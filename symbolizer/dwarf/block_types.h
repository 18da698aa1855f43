/* Finds the type of a block on the heap, from the debug information of the code that allocated it.
 * This header is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_BLOCK_TYPES_H
#define SYMBOLIZER_DWARF_BLOCK_TYPES_H

#include "symbolizer/dwarf/entries.h"

/* For a function of a standard library, with its demangled name. Gives the type that it allocates,
 * if it is one whose purpose is to allocate a type. */
bool type_allocated_by(Dwarf_Die *function, const char *name, Dwarf_Die *type);

/* For a function of the program, which allocates `size` bytes at `line`. Gives the type that this
 * line constructs, or declares a pointer to, if only one such type fits the size. */
bool type_allocated_at(Dwarf_Die *function, unsigned line, uint64_t size, Dwarf_Die *type);

/* Whether it returns a `void *`, as a wrapper of malloc does. */
bool returns_untyped_pointer(Dwarf_Die *function);

#endif
