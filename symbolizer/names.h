/* Turns a linker's symbol into the name that is written in the source. */
#ifndef SYMBOLIZER_NAMES_H
#define SYMBOLIZER_NAMES_H

#include <stdbool.h>

/* Demangles C++, Rust and the members of Fortran modules, and drops what tools add: symbol
 * versions, suffixes such as ".constprop.0", ABI tags, the return types of templates and Rust's
 * hashes. A part of a coroutine gets the coroutine's name and a mark. The result is valid UTF-8;
 * free it with g_free(). */
char *readable_name(const char *symbol);

/* Whether the symbol is in one of those languages' schemes. */
bool is_mangled(const char *symbol);

/* Outside a module, gfortran turns `plain` into "plain_", and the main program into "MAIN__". A C
 * function can have such a name too, so only DWARF can tell. */
bool may_be_external_fortran(const char *symbol);

/* The same, or a member of a module. */
bool may_be_fortran_symbol(const char *symbol);

#endif
