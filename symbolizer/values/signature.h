/* What a function takes and returns, and where those values are at its first instruction and at its
 * returns. A place that the optimizer may have changed is unknown, unless DWARF gives it. */
#ifndef SYMBOLIZER_SIGNATURE_H
#define SYMBOLIZER_SIGNATURE_H

#include "symbolizer/dwarf/value_place.h"
#include "symbolizer/dwarf/value_type.h"
#include "symbolizer/symbolizer.h"

/* The name and the type live as long as the symbolizer. */
struct signature_value {
    const char *name; /* NULL if it has none */
    const struct value_type *type;
    struct value_place place;
    bool
        needs_read; /* the place holds only if the code reads its registers before it writes them */
};

/* When the result's place holds. The code can show that, but the debug information cannot. */
enum result_doubt {
    RESULT_IS_SURE,
    RESULT_IF_READ,             /* by some caller */
    RESULT_IF_WRITTEN_AND_READ, /* and the function itself writes those registers */
};

struct signature {
    struct signature_value result; /* its type is NULL for void */
    enum result_doubt result_doubt;
    bool is_part; /* the compiler has split it off the function */
    /* Callers need not fill in an argument on the stack that the code never refers to. A struct has
     * its location there even so. */
    bool may_lack_unused;
    unsigned count;
    struct signature_value parameters[];
};

/* False for a cold part, a thunk, and the resolver of an indirect function. Patterns match those
 * too. */
bool symbol_file_starts_function(struct symbol_file *file, uint64_t address);

/* Returns the signature of the function that starts at `address`, for g_free. Returns NULL if debug
 * information has no types for it. The symbolizer needs the option `reads_signatures`. */
struct signature *symbol_file_signature(struct symbol_file *file, uint64_t address);

/* Returns the signature that it has if it takes `count` integers, and returns one. */
struct signature *symbol_file_integer_signature(struct symbol_file *file, uint64_t address,
                                                unsigned count);

#endif
