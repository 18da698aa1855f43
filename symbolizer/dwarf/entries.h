/* Small helpers for the entries of DWARF. This header is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_ENTRIES_H
#define SYMBOLIZER_DWARF_ENTRIES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* `child` is a Dwarf_Die, and `parent` points to another. */
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (int is_past_last = dwarf_child(parent, &(child)); !is_past_last;                          \
         is_past_last = dwarf_siblingof(&(child), &(child)))

/* Returns "" if it has none. */
const char *entry_name(Dwarf_Die *die);

/* Returns the value of a constant attribute, of this entry or of its declaration; else 0. */
uint64_t entry_number(Dwarf_Die *die, unsigned attribute);

/* Gives the entry that an attribute, of this entry or of its declaration, refers to. */
bool entry_of(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);

/* Replaces a typedef, a qualified type or the stub of a type unit with what it stands for. Returns
 * false for any other type. */
bool type_peel_once(Dwarf_Die *type);

/* Gives the type without all of those. */
bool type_peel(Dwarf_Die *type, Dwarf_Die *result);

/* Returns 0 if the size is not known. */
uint64_t type_size(Dwarf_Die *type);

/* Gives the type that a template, of a class or of a function, has for a parameter. */
bool template_argument(Dwarf_Die *die, const char *parameter, Dwarf_Die *result);

#endif
