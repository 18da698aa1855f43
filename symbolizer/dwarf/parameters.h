/* A function's parameters, and where DWARF says that they are at its first instruction. This header
 * is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_PARAMETERS_H
#define SYMBOLIZER_DWARF_PARAMETERS_H

#include <glib.h>

#include "symbolizer/dwarf/entries.h"
#include "symbolizer/dwarf/value_place.h"

struct parameter_location {
    /* The pieces that lie as they are in registers or on the caller's stack. Any register may be
     * among them, and they may not be the whole value. */
    struct value_place place;
    uint64_t given_bytes; /* a bit for each byte in those pieces, up to 64 */
    uint64_t registers;   /* the set of all that it is computed from there */
    uint64_t live_bytes;  /* a bit for each byte that has any place there, and is no constant */
    bool exists;          /* somewhere in the function */
    bool is_in_memory;    /* for the whole function, though perhaps only after the prologue */
    bool is_dereferenced; /* that memory holds its address */
};

struct parameter_entry {
    Dwarf_Die die; /* the declaration, with its name and type */
    struct parameter_location location;
};

/* clang's locations begin only after a landing pad, such as endbr64. That changes no register. */
struct function_start {
    uint64_t address, after_landing;
};

/* Returns a new array of struct parameter_entry, in the order of the call. It includes those that
 * the optimizer has removed. `first_vector` is the number that DWARF has for that register. */
GArray *function_parameters(Dwarf_Die *function, struct function_start start,
                            unsigned first_vector);

#endif
