/* Constant propagation over one function's machine code. It finds the registers that hold the same
 * address on every path to an instruction.
 *
 * An instruction or a jump that it cannot follow makes values unknown. It can be wrong only about a
 * place that has a visible predecessor and is also entered in a way that the code does not show:
 *   - an exception's landing pad that has no endbr64 and follows a call that never returns;
 *   - a label in the middle of a block, if only a table of data holds its address;
 *   - a place that code outside `instructions` jumps to or calls. */
#ifndef MANAGER_DISASM_REGISTER_FLOW_H
#define MANAGER_DISASM_REGISTER_FLOW_H

#include "manager/arch/x86_64/instructions.h"
#include "symbolizer/machine_code.h"

struct register_flow;

/* Analyses the function that starts at `entry`. `instructions` must be sorted by address, and must
 * outlive the result. Jump tables are read from `code`. `exit_slots` holds the uint64_t address of
 * each pointer that is known to lead out of the function; a jump through any other may be a
 * computed goto. */
struct register_flow *register_flow_new(const struct machine_code *code, GArray *instructions,
                                        uint64_t entry, const GArray *exit_slots);
void register_flow_free(struct register_flow *flow);

/* Returns the value that `operand` has just before the instruction at `index`. The result is never
 * a register, and is OPERAND_OTHER unless the value is the same on every path. */
struct operand register_flow_value(const struct register_flow *flow, guint index,
                                   struct operand operand);

#endif
