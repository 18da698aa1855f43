#include "libprofile/arch/aarch64/pointer_auth.h"

#include <stddef.h>
#include <string.h>

enum { NEGATE_RA_STATE = 0x2d, PACKED_MASK = 0xc0, PACKED_OFFSET = 0x80 };

/* How compilers start a function's entry in .eh_frame. A block of augmentation data follows. */
struct frame_description {
    uint32_t length, common_entry;
    int32_t function; /* relative to this field */
    uint32_t function_size;
};

/* The operands of each DWARF opcode. A digit is a size in bytes, n is a LEB128 number, and b is a
 * block that starts with its length. */
static const char *const OPERANDS[] = {
    [0x00] = "",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",
    [0x07] = "n", [0x08] = "n",  [0x09] = "nn", [0x0a] = "",   [0x0b] = "",   [0x0c] = "nn",
    [0x0d] = "n", [0x0e] = "n",  [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn", [0x12] = "nn",
    [0x13] = "n", [0x14] = "nn", [0x15] = "nn", [0x16] = "nb", [0x2d] = "",   [0x2e] = "n",
};

/* NULL if the opcode is unknown. */
static const char *operands_of(uint8_t opcode)
{
    if (opcode & PACKED_MASK)
        return (opcode & PACKED_MASK) == PACKED_OFFSET ? "n" : "";
    return opcode < sizeof OPERANDS / sizeof *OPERANDS ? OPERANDS[opcode] : NULL;
}

static uint64_t take_number(struct cfi_range *rest)
{
    uint64_t number = 0;

    for (unsigned shift = 0; rest->start < rest->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*rest->start & 0x7f) << shift;
        if (*rest->start++ < 0x80)
            break;
    }
    return number;
}

static void skip_operand(struct cfi_range *rest, char form)
{
    const uint64_t number = form == 'n' || form == 'b' ? take_number(rest) : (uint64_t)(form - '0');

    if (form != 'n')
        rest->start =
            number < (uint64_t)(rest->end - rest->start) ? rest->start + number : rest->end;
}

struct cfi_range pointer_auth_find_instructions(const struct eh_frame_header *header,
                                                uint64_t address)
{
    if (header->count == 0)
        return (struct cfi_range){0};
    const uint32_t found = eh_frame_search(header, address);
    const uint64_t function = eh_frame_function(header, found);
    const struct frame_description *entry =
        (const void *)((const uint8_t *)header + header->table[found].description);
    /* Any other encoding of the addresses gives another function. */
    if (function > address ||
        (uint64_t)((const uint8_t *)&entry->function + entry->function) != function)
        return (struct cfi_range){0};
    struct cfi_range rest = {(const uint8_t *)(entry + 1),
                             (const uint8_t *)&entry->common_entry + entry->length};
    skip_operand(&rest, 'b');
    return rest;
}

uint64_t pointer_auth_hide(struct cfi_range instructions, uint64_t address, uint64_t word)
{
    struct cfi_range rest = instructions;

    if (!memchr(&word, NEGATE_RA_STATE, sizeof word))
        return word;
    while (rest.start < rest.end && (uint64_t)rest.start < address + sizeof word) {
        const uint64_t offset = (uint64_t)rest.start - address;
        const uint8_t opcode = *rest.start++;
        const char *forms = operands_of(opcode);
        if (!forms)
            break;
        if (opcode == NEGATE_RA_STATE && offset < sizeof word)
            word &= ~(UINT64_C(0xff) << 8 * offset);
        while (*forms)
            skip_operand(&rest, *forms++);
    }
    return word;
}
