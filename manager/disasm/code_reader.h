/* Decodes pieces of a module's file. */
#ifndef MANAGER_DISASM_CODE_READER_H
#define MANAGER_DISASM_CODE_READER_H

#include "manager/arch/x86_64/instructions.h"
#include "symbolizer/machine_code.h"

/* Returns an empty array of struct instruction. */
GArray *new_instructions(void);

static inline const struct instruction *nth_instruction(const GArray *instructions, guint index)
{
    return &g_array_index(instructions, struct instruction, index);
}

/* Appends the instructions in `range`. Returns false unless all of it can be decoded. */
bool code_decode(const struct machine_code *code, struct range range, GArray *instructions);

/* If a PLT entry is at `address`, returns the slot that it jumps through. Otherwise the result is
 * no OPERAND_SLOT. */
struct operand code_slot_of_stub(const struct machine_code *code, uint64_t address);

#endif
