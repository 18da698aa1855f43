/* x86-64 instructions, reduced to what it takes to follow addresses through registers. */
#ifndef MANAGER_ARCH_X86_64_INSTRUCTIONS_H
#define MANAGER_ARCH_X86_64_INSTRUCTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/hook_sites.h"

enum { REGISTERS = 16, REGISTER_RDI = 7, REGISTER_R11 = 11, NO_REGISTER = REGISTERS };

enum flow {
    FLOW_ON,
    FLOW_PADDING,
    FLOW_CALL,   /* to the source */
    FLOW_BRANCH, /* there, or on */
    FLOW_JUMP,
    FLOW_END,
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
    uint16_t
        overwritten;     /* a bit for each register; a call overwrites those that the ABI lets it */
    uint8_t destination; /* the register that gets the source, or NO_REGISTER */
    bool adds;           /* the source is added to it instead */
    uint8_t size;
    /* For a call or jump that one byte can make idle; otherwise `idle_opcode` is 0. */
    struct hook_site site;
};

/* Appends a struct instruction for each. False if the bytes are not all instructions, or this
 * build has no decoder. */
bool instructions_decode(const uint8_t *bytes, size_t size, uint64_t address, GArray *instructions);

#endif
