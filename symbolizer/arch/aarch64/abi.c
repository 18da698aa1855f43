/* The procedure call standard for the Arm 64-bit architecture, section 6.8. */
#include "symbolizer/arch/abi.h"

enum { X8 = 8, V0 = 64, PAIR_BYTES = 2 * ABI_WORD };

static const uint8_t ARGUMENT_REGISTERS[] = {0, 1, 2, 3, 4, 5, 6, 7};

/* Returns how many of its bytes are floating-point numbers or vectors. Returns UINT32_MAX if it has
 * anything else, or if they differ in type. `*element` is NULL until one is found. */
static uint32_t homogeneous_bytes(const struct value_type *type, const struct value_type **element)
{
    uint32_t sum = 0;

    if (type->kind == VALUE_FLOAT || type->kind == VALUE_LONG_DOUBLE ||
        type->kind == VALUE_VECTOR) {
        *element = *element ? *element : type;
        return (*element)->kind == type->kind && (*element)->size == type->size ? type->size
                                                                                : UINT32_MAX;
    }
    if (type->kind == VALUE_ARRAY)
        return type->size > 0 && homogeneous_bytes(type->target, element) == type->target->size
                   ? type->size
                   : UINT32_MAX;
    if (!value_is_aggregate(type))
        return UINT32_MAX;
    FOR_EACH_VALUE_MEMBER (member, type) {
        const uint32_t bytes = homogeneous_bytes(member->type, element);
        if (bytes == UINT32_MAX)
            return bytes;
        sum = type->kind == VALUE_UNION ? MAX(sum, bytes) : sum + bytes;
    }
    return sum;
}

/* Returns how many vector registers it takes, one for each element; or 0. */
static uint32_t count_elements(const struct value_type *type)
{
    const struct value_type *element = NULL;

    if (type->size > MAX_VALUE_PIECES * PAIR_BYTES ||
        homogeneous_bytes(type, &element) != type->size || !element ||
        type->size > MAX_VALUE_PIECES * element->size)
        return 0;
    return type->size / element->size;
}

static struct value_place place_argument(struct abi_call *call, const struct value_type *type)
{
    const uint32_t elements = type->is_passed_by_address ? 0 : count_elements(type);
    const uint32_t words = (type->size + ABI_WORD - 1) / ABI_WORD;
    const uint32_t alignment = MIN(type->member_alignment, PAIR_BYTES);
    struct value_place place = {true};

    if (type->is_passed_by_address || (elements == 0 && type->size > PAIR_BYTES))
        return abi_by_address(call, &ABI_AARCH64);
    if (elements > 0) {
        for (uint32_t i = 0; i < elements; i++)
            value_place_add(&place, (struct value_piece){IN_VECTOR_REGISTER, call->vectors++,
                                                         i * (type->size / elements)});
        if (call->vectors <= ABI_VECTOR_REGISTERS)
            return place;
    } else {
        call->integers += alignment == PAIR_BYTES ? call->integers % 2 : 0;
        for (uint32_t i = 0; i < words; i++)
            value_place_add(
                &place, (struct value_piece){IN_INTEGER_REGISTER, call->integers++, i * ABI_WORD});
        if (words == 0 || call->integers <= G_N_ELEMENTS(ARGUMENT_REGISTERS))
            return place;
    }
    return abi_on_stack(call, type->size, alignment);
}

/* A function need not keep the address that it was given for its result. */
static struct value_place place_result(struct abi_call *call, const struct value_type *type)
{
    const struct value_place place = place_argument(&(struct abi_call){0}, type);

    (void)call;
    return place.is_indirect ? (struct value_place){true, true, 1, {{IN_ENTRY_REGISTER, X8}}}
                             : place;
}

const struct abi ABI_AARCH64 = {
    ARGUMENT_REGISTERS, G_N_ELEMENTS(ARGUMENT_REGISTERS), V0, 0xd503245f, place_result,
    place_argument};
