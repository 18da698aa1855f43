/* Where a value is, at the moment of a call or of a return. */
#ifndef SYMBOLIZER_DWARF_VALUE_PLACE_H
#define SYMBOLIZER_DWARF_VALUE_PLACE_H

#include <stdbool.h>
#include <stdint.h>

/* Each comment says what a piece's `number` is. */
enum value_storage {
    IN_INTEGER_REGISTER, /* that of DWARF */
    IN_VECTOR_REGISTER,  /* counted from the first of those */
    IN_ENTRY_REGISTER,   /* that of DWARF, for what an integer register held at the entry */
    ON_STACK,            /* the offset from the caller's stack pointer */
};

struct value_piece {
    enum value_storage storage;
    uint32_t number;
    uint32_t offset; /* in the value */
};

enum { MAX_VALUE_PIECES = 4 };

/* A zeroed one is unknown. An empty struct may have no pieces. */
struct value_place {
    bool is_known;
    bool is_indirect; /* its one piece is the value's address */
    unsigned count;
    struct value_piece pieces[MAX_VALUE_PIECES]; /* by offset */
};

static inline void value_place_add(struct value_place *place, struct value_piece piece)
{
    place->pieces[place->count++] = piece;
}

/* A set of registers has a bit for each integer one, and those of the vector ones above. */
static inline uint64_t value_piece_register(const struct value_piece *piece)
{
    if (piece->storage == ON_STACK || piece->number >= 32)
        return 0;
    return UINT64_C(1) << (piece->number + (piece->storage == IN_VECTOR_REGISTER ? 32 : 0));
}

#endif
