/* The calling convention of C and C++. This header is private to symbolizer/. */
#ifndef SYMBOLIZER_ARCH_ABI_H
#define SYMBOLIZER_ARCH_ABI_H

#include "symbolizer/dwarf/value_place.h"
#include "symbolizer/dwarf/value_type.h"

enum { ABI_WORD = 8, ABI_VECTOR_REGISTERS = 8 };

/* What the result and the arguments so far have taken. Start it zeroed. */
struct abi_call {
    unsigned integers, vectors;
    uint32_t stack_bytes;
    bool is_lost; /* a type was not understood, so the places of the rest are unknown too */
};

struct abi {
    const uint8_t *integer_registers; /* those for arguments, in order, by their numbers in DWARF */
    unsigned integer_count;
    unsigned first_vector; /* its number in DWARF */
    uint32_t landing_pad;  /* the instruction that may come first in a function: endbr64 or bti c */

    /* The result comes first. Neither gets a type of the kind VALUE_UNKNOWN, unless it is passed by
     * address. */
    struct value_place (*place_result)(struct abi_call *call, const struct value_type *type);
    struct value_place (*place_argument)(struct abi_call *call, const struct value_type *type);
};

extern const struct abi ABI_X86_64, ABI_AARCH64;

#if defined(__x86_64__)
#define NATIVE_ABI (&ABI_X86_64)
#else
#define NATIVE_ABI (&ABI_AARCH64)
#endif

static inline struct value_place abi_on_stack(struct abi_call *call, uint32_t size,
                                              uint32_t alignment)
{
    const uint32_t step = MAX(alignment, ABI_WORD);
    const uint32_t offset = (call->stack_bytes + step - 1) / step * step;

    call->stack_bytes = offset + (size + ABI_WORD - 1) / ABI_WORD * ABI_WORD;
    return (struct value_place){true, false, 1, {{ON_STACK, offset}}};
}

/* Takes the next integer register, or else a word of the stack. */
static inline struct value_place abi_by_address(struct abi_call *call, const struct abi *abi)
{
    struct value_place place = {true, true, 1};

    place.pieces[0] =
        call->integers < abi->integer_count
            ? (struct value_piece){IN_INTEGER_REGISTER, abi->integer_registers[call->integers++]}
            : abi_on_stack(call, ABI_WORD, ABI_WORD).pieces[0];
    return place;
}

#endif
