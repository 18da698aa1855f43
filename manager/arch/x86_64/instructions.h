/* Decodes x86-64 instructions, and keeps of each only what is needed to follow addresses through
 * registers and to patch a call out. It has no state, so any thread may call it. */
#ifndef MANAGER_ARCH_X86_64_INSTRUCTIONS_H
#define MANAGER_ARCH_X86_64_INSTRUCTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/hook_sites.h"

/* The general registers have the numbers that the machine code gives them. */
enum { REGISTERS = 16, REGISTER_RDI = 7, REGISTER_R11 = 11, NO_REGISTER = REGISTERS };

enum flow {
    FLOW_ON,      /* Execution goes on to the next instruction. */
    FLOW_PADDING, /* The same, for a nop or int3, which may only fill a gap. */
    FLOW_CALL,    /* It calls the source operand. */
    FLOW_BRANCH,  /* It jumps to the source operand, or goes on. */
    FLOW_JUMP,    /* It always jumps to the source operand. */
    FLOW_END,     /* It returns or traps. */
};

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_CONSTANT,    /* `address` itself */
    OPERAND_REGISTER,    /* `base` */
    OPERAND_SLOT,        /* the word at `address` */
    OPERAND_TABLE,       /* one of the words from `address` on */
    OPERAND_OFFSET_TABLE /* one of the 32-bit offsets from where `base` points */
};

struct operand {
    enum operand_kind kind;
    uint32_t base;
    uint64_t address;
};

struct instruction {
    uint64_t address;
    struct operand source;
    enum flow flow;
    /* A bit for each register that it may write. For a call, those are all that the ABI allows. */
    uint16_t overwritten;
    uint8_t destination; /* the register that gets the source, or NO_REGISTER */
    bool adds;           /* the source is added to it instead */
    bool is_endbr;       /* it marks a place that an indirect jump or call may lead to */
    uint8_t size;
    /* Describes a call or jump that can be patched out by changing one byte. For any other
     * instruction, `idle_opcode` is 0. */
    struct hook_site site;
};

/* Decodes the bytes that lie at `address`, and appends a struct instruction for each instruction.
 * Returns false at the first bytes that are none, with those before them appended. It always
 * returns false in a build for another architecture or without Zydis. */
bool instructions_decode(const uint8_t *bytes, size_t size, uint64_t address, GArray *instructions);

#endif
