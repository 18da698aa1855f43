#include "libprofile/unwind/stub_rules.h"

#include <string.h>

#include "libprofile/arch/eh_frame.h"
#include "libprofile/arch/unwinding.h"
#include "libprofile/sys/stub_areas.h"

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

/* The function of a hop may have been passed over, so the jump itself is looked for. */
static bool is_hop_target(int area, const struct eh_frame_header *hops, uint64_t address)
{
    enum { JUMP_BYTES = 5 };

    if (hops->count == 0 || eh_frame_function(hops, eh_frame_search(hops, address)) != address)
        return false;
    const int32_t distance = (int32_t)word_at((const uint8_t *)address + 1);
    return stub_area_at(address + JUMP_BYTES + (uint64_t)(int64_t)distance) == area;
}

bool stub_tables_at(uint64_t address, struct unwind_tables *tables)
{
    int area = stub_area_of_module_at(address);
    const bool is_in_module = area >= 0;

    if ((!is_in_module && (area = stub_area_at(address)) < 0) || !stub_area_pin(area, address))
        return false;
    const struct plan_header *plan = stub_area_plan(area);
    const struct published_range *range =
        is_in_module ? &stub_area(area)->module : &stub_area(area)->stubs;
    *tables = (struct unwind_tables){range->start, range->end,
                                     (const char *)plan +
                                         (is_in_module ? plan->hop_index : plan->frame_index)};
    const bool is_found = !is_in_module || is_hop_target(area, tables->header, address);
    stub_area_unpin(area);
    return is_found;
}

/* Applies one instruction, and returns its size. */
static size_t interpret(const uint8_t *instruction, uint64_t return_address, int64_t *bytes_left,
                        struct unwind_rule *rule)
{
    switch (*instruction > CFA_OPERAND_MASK ? *instruction & ~CFA_OPERAND_MASK : *instruction) {
    case CFA_ADVANCE:
        *bytes_left -= *instruction & CFA_OPERAND_MASK;
        return 1;
    case CFA_ADVANCE_4:
        *bytes_left -= word_at(instruction + 1);
        return 1 + sizeof(uint32_t);
    case CFA_VALUE_EXPRESSION:
        /* With a link register, the tables give the instruction's own address. */
        rule->kind = UNWIND_STUB;
        rule->return_address = (int32_t)(word_at(instruction + EXPRESSION_CONSTANT) +
                                         (LINK_REGISTER >= 0) - (uint32_t)return_address);
        return EXPRESSION_CONSTANT + sizeof(uint64_t);
    case CFA_OFFSET_OF_FRAME:
        /* A signed count of words, in 7 bits. */
        rule->stack_pointer = (int8_t)(instruction[1] << 1) / 2 * -(int32_t)sizeof(uint64_t);
        return 2;
    case CFA_SAVED_AT:
        rule->frame_pointer = -(int32_t)sizeof(uint64_t);
        return 2;
    case CFA_SAME_VALUE:
        rule->frame_pointer = 0;
        return 2;
    default:
        return 1;
    }
}

bool stub_rule_for(uint64_t return_address, struct unwind_rule *rule)
{
    struct unwind_tables tables;

    if (!stub_tables_at(return_address - 1, &tables))
        return false;
    const struct eh_frame_header *header = tables.header;
    const uint32_t entry = eh_frame_search(header, return_address - 1);
    const uint8_t *description = (const uint8_t *)header + header->table[entry].description;
    struct cfi_range rest = {description + FIRST_INSTRUCTION,
                             description + sizeof(uint32_t) + word_at(description)};
    int64_t bytes_left = (int64_t)(return_address - 1 - eh_frame_function(header, entry));

    *rule = (struct unwind_rule){UNWIND_NO_FURTHER};
    while (rest.start < rest.end && bytes_left >= 0)
        rest.start += interpret(rest.start, return_address, &bytes_left, rule);
    return true;
}
