#include "planner/arch/architecture.h"

#include "config.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>

#include "planner/input/module_code.h"
#include "support/patterns.h"

/* Many others name a vector register only to keep its upper part. */
static const char *const VECTOR_READERS[] = {
    "mov[au]p[sd]", "movs[sd]", "mov[dq]",    "adds[sd]", "subs[sd]",
    "muls[sd]",     "divs[sd]", "ucomis[sd]", "cvtts*",   NULL,
};

static bool is_part_of(ZydisRegister part, struct value_register reg)
{
    /* From a number of DWARF's to that of the instruction set. */
    static const uint8_t INTEGERS[] = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9};

    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) ==
           (reg.is_vector ? ZydisRegisterEncode(ZYDIS_REGCLASS_ZMM, reg.number)
                          : ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, INTEGERS[reg.number]));
}

/* A push may only align the stack, and xor of a register with itself only clears it. */
static bool needs_its_operands(const ZydisDecodedInstruction *raw,
                               const ZydisDecodedOperand *operands, struct value_register reg)
{
    const char *name = ZydisMnemonicGetString(raw->mnemonic);

    if (reg.is_vector)
        return text_matches_any(VECTOR_READERS, name + (name[0] == 'v'));
    if (raw->mnemonic == ZYDIS_MNEMONIC_XOR || raw->mnemonic == ZYDIS_MNEMONIC_SUB ||
        raw->mnemonic == ZYDIS_MNEMONIC_SBB)
        return operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
               operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER ||
               operands[0].reg.value != operands[1].reg.value;
    return raw->mnemonic != ZYDIS_MNEMONIC_PUSH;
}

static bool decode(const struct decoded_instruction *instruction, ZydisDecodedInstruction *raw,
                   ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->size, raw, operands));
}

struct register_use register_use_x86_64(const struct decoded_instruction *instruction,
                                        struct value_register reg)
{
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct register_use use = {0};

    if (!decode(instruction, &raw, operands))
        return (struct register_use){.may_write = true};
    for (unsigned i = 0; i < raw.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            use.reads |= is_part_of(operand->mem.base, reg) || is_part_of(operand->mem.index, reg);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   is_part_of(operand->reg.value, reg)) {
            const bool is_moved_to = i == 0 && raw.meta.category == ZYDIS_CATEGORY_DATAXFER;
            use.reads |= operand->actions & ZYDIS_OPERAND_ACTION_READ && !is_moved_to;
            use.writes |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        }
    }
    use.reads &= needs_its_operands(&raw, operands, reg);
    use.may_write = use.writes;
    return use;
}

/* A frame of unknown size has a frame pointer, which lies a word below the return address. */
int64_t stack_argument_x86_64(const struct decoded_instruction *instruction, int32_t frame)
{
    enum { WORD = 8 };
    const ZydisRegister base = frame == FRAME_UNKNOWN ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_RSP;
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    if (!decode(instruction, &raw, operands))
        return -1;
    for (unsigned i = 0; i < raw.operand_count_visible; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[i].mem.base == base)
            return operands[i].mem.disp.value - (frame == FRAME_UNKNOWN ? WORD : frame) - WORD;
    return -1;
}
#endif
