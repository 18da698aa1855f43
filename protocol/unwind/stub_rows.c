#include "protocol/unwind/stub_rows.h"

#include <string.h>

/* DWARF's call frame instructions. The last two hold an operand in their low bits. */
enum {
    CFA_ADVANCE_4 = 0x04,
    CFA_SAME_VALUE = 0x08,
    CFA_OFFSET_OF_FRAME = 0x13,
    CFA_VALUE_EXPRESSION = 0x16,
    CFA_ADVANCE = 0x40,
    CFA_SAVED_AT = 0x80,
    CFA_OPERAND_MASK = 0x3f,
};

/* Where the instructions start in a description, and the constant in a CFA_VALUE_EXPRESSION. */
enum { FIRST_INSTRUCTION = 17, EXPRESSION_CONSTANT = 4 };

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Applies one instruction, and returns its size. */
static size_t interpret(const uint8_t *instruction, int64_t *bytes_left, struct stub_row *row)
{
    switch (*instruction > CFA_OPERAND_MASK ? *instruction & ~CFA_OPERAND_MASK : *instruction) {
    case CFA_ADVANCE:
        *bytes_left -= *instruction & CFA_OPERAND_MASK;
        return 1;
    case CFA_ADVANCE_4:
        *bytes_left -= word_at(instruction + 1);
        return 1 + sizeof(uint32_t);
    case CFA_VALUE_EXPRESSION:
        memcpy(&row->address, instruction + EXPRESSION_CONSTANT, sizeof row->address);
        return EXPRESSION_CONSTANT + sizeof row->address;
    case CFA_OFFSET_OF_FRAME:
        /* A signed count of words, in 7 bits. */
        row->stack_bytes = (int8_t)(instruction[1] << 1) / 2 * -(int32_t)sizeof(uint64_t);
        return 2;
    case CFA_SAVED_AT:
    case CFA_SAME_VALUE:
        row->has_saved_link = *instruction != CFA_SAME_VALUE;
        return 2;
    default:
        return 1;
    }
}

struct stub_row stub_row_at(const struct eh_frame_header *index, uint64_t address)
{
    const uint32_t entry = eh_frame_search(index, address);
    const uint8_t *description = (const uint8_t *)index + index->table[entry].description;
    struct cfi_range rest = {description + FIRST_INSTRUCTION,
                             description + sizeof(uint32_t) + word_at(description)};
    int64_t bytes_left = (int64_t)(address - eh_frame_function(index, entry));
    struct stub_row row = {0};

    while (rest.start < rest.end && bytes_left >= 0)
        rest.start += interpret(rest.start, &bytes_left, &row);
    return row;
}
