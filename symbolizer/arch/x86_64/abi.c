/* The System V ABI for x86-64, section 3.2.3. */
#include "symbolizer/arch/abi.h"

enum { RAX, RDX, RCX, RSI = 4, RDI, R8 = 8, R9, XMM0 = 17 };

static const uint8_t ARGUMENT_REGISTERS[] = {RDI, RSI, RDX, RCX, R8, R9};
static const uint8_t RESULT_REGISTERS[] = {RAX, RDX};

/* The classes of an eightbyte. Of two that meet, the later one wins, except that CLASS_X87 with any
 * other but CLASS_INTEGER makes CLASS_MEMORY. */
enum word_class { CLASS_NONE, CLASS_SSE_UP, CLASS_SSE, CLASS_X87, CLASS_INTEGER, CLASS_MEMORY };

enum { MAX_WORDS = 2 };

struct classes {
    enum word_class of[MAX_WORDS];
};

static void merge(struct classes *classes, uint32_t offset, enum word_class class)
{
    enum word_class *word = &classes->of[MIN(offset / ABI_WORD, MAX_WORDS - 1)];
    const bool clashes = MAX(*word, class) == CLASS_X87 && *word != class && *word != CLASS_NONE;

    *word = clashes ? CLASS_MEMORY : MAX(*word, class);
}

static void classify_scalar(const struct value_type *type, uint32_t offset, struct classes *classes)
{
    const bool is_sse = type->kind == VALUE_FLOAT || type->kind == VALUE_VECTOR;
    const enum word_class class = offset % type->alignment != 0     ? CLASS_MEMORY
                                  : type->kind == VALUE_LONG_DOUBLE ? CLASS_X87
                                  : is_sse                          ? CLASS_SSE
                                                                    : CLASS_INTEGER;

    merge(classes, offset, class);
    if (type->size > ABI_WORD)
        merge(classes, offset + ABI_WORD, class == CLASS_SSE ? CLASS_SSE_UP : class);
}

static void classify_at(const struct value_type *type, uint32_t offset, struct classes *classes)
{
    if (type->kind == VALUE_ARRAY) {
        for (uint32_t i = 0; i < value_array_length(type); i++)
            classify_at(type->target, offset + i * type->target->size, classes);
    } else if (!value_is_aggregate(type)) {
        classify_scalar(type, offset, classes);
    } else {
        FOR_EACH_VALUE_MEMBER (member, type) {
            if (member->bits == 0) {
                classify_at(member->type, offset + member->offset, classes);
                continue;
            }
            merge(classes, offset + member->offset, CLASS_INTEGER);
            merge(classes, offset + member->offset + (member->first_bit + member->bits - 1U) / 8,
                  CLASS_INTEGER);
        }
    }
}

static struct classes classify(const struct value_type *type)
{
    struct classes classes = {0};

    if (type->size <= MAX_WORDS * ABI_WORD)
        classify_at(type, 0, &classes);
    if (type->size > MAX_WORDS * ABI_WORD || classes.of[1] == CLASS_MEMORY ||
        (classes.of[1] == CLASS_X87 && classes.of[0] != CLASS_X87))
        classes.of[0] = CLASS_MEMORY;
    if (classes.of[1] == CLASS_SSE_UP && classes.of[0] != CLASS_SSE)
        classes.of[1] = CLASS_SSE;
    return classes;
}

static unsigned count_of(struct classes classes, enum word_class class)
{
    return (unsigned)(classes.of[0] == class) + (classes.of[1] == class);
}

static struct value_place in_registers(struct abi_call *call, struct classes classes,
                                       const uint8_t *integers)
{
    struct value_place place = {true};

    for (uint32_t i = 0; i < MAX_WORDS; i++) {
        if (classes.of[i] == CLASS_INTEGER)
            value_place_add(&place, (struct value_piece){IN_INTEGER_REGISTER,
                                                         integers[call->integers++], i * ABI_WORD});
        else if (classes.of[i] == CLASS_SSE)
            value_place_add(
                &place, (struct value_piece){IN_VECTOR_REGISTER, call->vectors++, i * ABI_WORD});
    }
    return place;
}

/* A long double is returned on the stack of the x87, which the hooks do not read. */
static struct value_place place_result(struct abi_call *call, const struct value_type *type)
{
    const struct classes classes =
        type->is_passed_by_address ? (struct classes){{CLASS_MEMORY}} : classify(type);

    if (classes.of[0] == CLASS_X87 || (type->is_complex && type->size == 2 * sizeof(long double)))
        return (struct value_place){0};
    if (classes.of[0] != CLASS_MEMORY)
        return in_registers(&(struct abi_call){0}, classes, RESULT_REGISTERS);
    call->integers++;
    return (struct value_place){true, true, 1, {{IN_INTEGER_REGISTER, RAX}}};
}

static struct value_place place_argument(struct abi_call *call, const struct value_type *type)
{
    if (type->is_passed_by_address)
        return abi_by_address(call, &ABI_X86_64);
    const struct classes classes = classify(type);

    if (classes.of[0] != CLASS_MEMORY && classes.of[0] != CLASS_X87 &&
        call->integers + count_of(classes, CLASS_INTEGER) <= G_N_ELEMENTS(ARGUMENT_REGISTERS) &&
        call->vectors + count_of(classes, CLASS_SSE) <= ABI_VECTOR_REGISTERS)
        return in_registers(call, classes, ARGUMENT_REGISTERS);
    /* Before version 18, clang splits and aligns a 128-bit integer otherwise than gcc. */
    call->is_lost = !value_is_aggregate(type) && count_of(classes, CLASS_INTEGER) == MAX_WORDS;
    return call->is_lost ? (struct value_place){0}
                         : abi_on_stack(call, type->size, type->alignment);
}

const struct abi ABI_X86_64 = {
    ARGUMENT_REGISTERS, G_N_ELEMENTS(ARGUMENT_REGISTERS), XMM0, 0xfa1e0ff3, place_result,
    place_argument};
