#include "planner/arch/architecture.h"

/* The fields that name registers. */
enum { RD = 0, RN = 5, RT2 = 10, RM = 16, REGISTER_MASK = 31 };

/* A class of instructions, and some of its fields. */
struct operands {
    uint32_t mask, pattern;
    bool is_vector;
    uint32_t fields;
};

static const struct operands SOURCES[] = {
    {0x1f000000, 0x11000000, false, 1 << RN},            /* add and compare, with a constant */
    {0x1f800000, 0x12000000, false, 1 << RN},            /* logical, with a constant */
    {0x1f800000, 0x13000000, false, 1 << RN},            /* shift and extend */
    {0x1e000000, 0x0a000000, false, 1 << RN | 1 << RM},  /* move, logical, add and compare */
    {0x1f000000, 0x1b000000, false, 1 << RN | 1 << RM},  /* multiply */
    {0x7c000000, 0x34000000, false, 1 << RD},            /* cbz, tbz and their opposites */
    {0x38000000, 0x38000000, false, 1 << RN},            /* the address of a load or a store */
    {0x3ec00000, 0x38000000, false, 1 << RD},            /* store */
    {0x3e400000, 0x28000000, false, 1 << RD | 1 << RT2}, /* store a pair */
    {0x3e400000, 0x3c000000, true, 1 << RD},             /* store */
    {0xff200c00, 0x1e200800, true, 1 << RN | 1 << RM},   /* add, multiply and so on */
    {0xff207c00, 0x1e204000, true, 1 << RN},             /* move, negate and convert */
    {0xff20fc00, 0x1e202000, true, 1 << RN},             /* compare */
    {0x7f3efc00, 0x1e380000, true, 1 << RN},             /* truncate to an integer */
    {0xbfe0fc00, 0x0ea01c00, true, 1 << RN},             /* move a vector */
    {0},
};

static const struct operands DESTINATIONS[] = {
    {0x1c000000, 0x10000000, false, 1 << RD}, /* all that compute with a constant */
    {0x1e000000, 0x0a000000, false, 1 << RD}, /* move, logical and add */
    {0x1f800000, 0x1a800000, false, 1 << RD}, /* select, divide and shift */
    {0x1f000000, 0x1b000000, false, 1 << RD}, /* multiply */
    {0x3ec00000, 0x38400000, false, 1 << RD}, /* load */
    {0x3e400000, 0x3c400000, true, 1 << RD},  /* load */
    {0xff200c00, 0x1e200800, true, 1 << RD},  /* add, multiply and so on */
    {0xff207c00, 0x1e204000, true, 1 << RD},  /* move, negate and convert */
    {0xff000000, 0x1f000000, true, 1 << RD},  /* multiply and add */
    {0},
};

static bool names(uint32_t word, uint32_t fields, struct value_register reg)
{
    for (; fields; fields &= fields - 1)
        if ((word >> __builtin_ctz(fields) & REGISTER_MASK) == reg.number)
            return true;
    return false;
}

static bool is_among(const struct operands *table, uint32_t word, struct value_register reg)
{
    for (; table->mask; table++)
        if ((word & table->mask) == table->pattern && table->is_vector == reg.is_vector &&
            names(word, table->fields, reg))
            return true;
    return false;
}

struct register_use register_use_aarch64(const struct decoded_instruction *instruction,
                                         struct value_register reg)
{
    uint32_t word;

    memcpy(&word, instruction->bytes, sizeof word);
    const bool is_pair = (word & 0x3a000000) == 0x28000000;
    return (struct register_use){is_among(SOURCES, word, reg), is_among(DESTINATIONS, word, reg),
                                 names(word, 1U << RD | (is_pair ? 1U << RT2 : 0), reg)};
}
