/* Constant propagation over one function's machine code: which registers hold the same address on
 * every path to each instruction. Whatever it cannot follow makes values unknown, never wrong. */
#ifndef MANAGER_DISASM_REGISTER_FLOW_H
#define MANAGER_DISASM_REGISTER_FLOW_H

#include "manager/arch/x86_64/instructions.h"
#include "symbolizer/machine_code.h"

struct register_flow;

/* `instructions` are in the order of their addresses, and must outlive the result. */
struct register_flow *register_flow_new(const struct machine_code *code, GArray *instructions,
                                        uint64_t entry);
void register_flow_free(struct register_flow *flow);

/* What the operand is just before the instruction at `index`: never a register, and OPERAND_OTHER
 * unless it is always the same. */
struct operand register_flow_value(const struct register_flow *flow, guint index,
                                   struct operand operand);

#endif
