#include "manager/arch/x86_64/instructions.h"

#include "config.h"

#if defined(HAVE_ZYDIS) && defined(__x86_64__)
#include <Zydis/Zydis.h>
#include <string.h>

/* rax, rcx, rdx, rsi, rdi and r8 to r11. */
enum { CALLER_SAVED = 0x0fc7 };

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT = 0xff, /* a call or a jump, by the byte after it */
    OPCODE_TEST_CONSTANT = 0xa9,
    OPCODE_TEST = 0x85,
    OPCODE_RETURN = 0xc3,
};

static uint8_t register_number(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
               : NO_REGISTER;
}

static struct operand memory_operand(const ZydisDecodedOperand *operand, uint64_t next)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    const uint64_t displacement = (uint64_t)memory->disp.value;
    const uint8_t base = register_number(memory->base);

    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return (struct operand){OPERAND_OTHER};
    if (memory->base == ZYDIS_REGISTER_RIP && memory->type == ZYDIS_MEMOP_TYPE_AGEN)
        return (struct operand){OPERAND_CONSTANT, .address = next + displacement};
    if (memory->type != ZYDIS_MEMOP_TYPE_MEM)
        return (struct operand){OPERAND_OTHER};
    if (memory->base == ZYDIS_REGISTER_RIP && operand->size == 64)
        return (struct operand){OPERAND_SLOT, .address = next + displacement};
    if (memory->base == ZYDIS_REGISTER_NONE && memory->scale == 8 && operand->size == 64)
        return (struct operand){OPERAND_TABLE, .address = displacement};
    if (base != NO_REGISTER && memory->scale == 4 && operand->size == 32 && displacement == 0)
        return (struct operand){OPERAND_OFFSET_TABLE, base};
    return (struct operand){OPERAND_OTHER};
}

static struct operand source_operand(const ZydisDecodedOperand *operand, uint64_t next)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct operand){OPERAND_CONSTANT, .address = operand->imm.value.u +
                                                             (operand->imm.is_relative ? next : 0)};
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return memory_operand(operand, next);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64 &&
        register_number(operand->reg.value) != NO_REGISTER)
        return (struct operand){OPERAND_REGISTER, register_number(operand->reg.value)};
    return (struct operand){OPERAND_OTHER};
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_END;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_PADDING;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_BRANCH : FLOW_ON;
    }
}

/* A call becomes a test of the same length, which changes only the flags, and they do not survive
 * a call anyway. A tail jump becomes the return that the hook would have made. */
static uint8_t idle_opcode(enum flow flow, uint8_t opcode)
{
    if (flow == FLOW_CALL)
        return opcode == OPCODE_CALL ? OPCODE_TEST_CONSTANT : OPCODE_TEST;
    return opcode == OPCODE_JUMP || opcode == OPCODE_INDIRECT ? OPCODE_RETURN : 0;
}

/* An instruction with any prefix but REX is not patched: the prefix might mean something else
 * before the new opcode. */
static void describe_site(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                          const uint8_t *bytes)
{
    const unsigned prefixes = decoded->raw.prefix_count;
    struct hook_site *site = &instruction->site;

    if (prefixes != ((decoded->attributes & ZYDIS_ATTRIB_HAS_REX) != 0))
        return;
    site->address = (uint32_t)instruction->address + prefixes;
    site->opcode = bytes[prefixes];
    site->idle_opcode = idle_opcode(instruction->flow, site->opcode);
    site->operand_size = (uint8_t)MIN(decoded->length - prefixes - 1, sizeof site->operand);
    memcpy(site->operand, bytes + prefixes + 1, site->operand_size);
}

/* A write to a 32-bit register counts as an assignment only if it is of a constant. Of a pointer
 * from memory or from another register, it would keep only the low half. */
static void describe_assignment(struct instruction *instruction, ZydisMnemonic mnemonic,
                                const ZydisDecodedOperand *operands)
{
    if ((mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_MOVSXD &&
         mnemonic != ZYDIS_MNEMONIC_LEA && mnemonic != ZYDIS_MNEMONIC_ADD) ||
        operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    instruction->source = source_operand(&operands[1], instruction->address + instruction->size);
    instruction->adds = mnemonic == ZYDIS_MNEMONIC_ADD;
    if (operands[0].size == 64 ||
        (operands[0].size == 32 && instruction->source.kind == OPERAND_CONSTANT))
        instruction->destination = register_number(operands[0].reg.value);
}

static struct instruction reduce(const ZydisDecodedInstruction *decoded,
                                 const ZydisDecodedOperand *operands, const uint8_t *bytes,
                                 uint64_t address)
{
    struct instruction instruction = {.address = address,
                                      .flow = flow_of(decoded),
                                      .destination = NO_REGISTER,
                                      .is_endbr = decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64,
                                      .size = decoded->length};

    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction.overwritten |= (uint16_t)(1U << register_number(operands[i].reg.value));
    if (instruction.flow == FLOW_CALL || decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        instruction.overwritten |= CALLER_SAVED;
    if (instruction.flow == FLOW_ON)
        describe_assignment(&instruction, decoded->mnemonic, operands);
    else if (instruction.flow != FLOW_PADDING && instruction.flow != FLOW_END)
        instruction.source = source_operand(&operands[0], address + decoded->length);
    if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP)
        describe_site(&instruction, decoded, bytes);
    return instruction;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
    return *bytes == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool instructions_decode(const uint8_t *bytes, size_t size, uint64_t address, GArray *instructions)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linkers fill the gaps between sections with zeros. */
    for (size_t at = 0; at < size && !is_all_zero(bytes + at, size - at); at += decoded.length) {
        if (ZYAN_FAILED(
                ZydisDecoderDecodeFull(&decoder, bytes + at, size - at, &decoded, operands)))
            return false;
        const struct instruction instruction = reduce(&decoded, operands, bytes + at, address + at);
        g_array_append_val(instructions, instruction);
    }
    return true;
}
#else
bool instructions_decode(const uint8_t *bytes, size_t size, uint64_t address, GArray *instructions)
{
    (void)bytes, (void)size, (void)address, (void)instructions;
    return false;
}
#endif
