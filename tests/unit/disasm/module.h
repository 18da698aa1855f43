/* A module made from a line of text, behind the interface of symbolizer/machine_code.h.
 *
 * The text is a list of words:
 *     4c          a byte, in hex
 *     name:       a label
 *     >name       the 32-bit distance from the end of this field to the label
 *     ~name       the same in 8 bits
 *     $name       the label's address in 32 bits
 *     =name       the same in 64 bits
 *     -name       the 32-bit distance from the label `table` to this one
 *     |           the start of a part: a function, or a piece that was split from one
 *     .           the start of bytes that belong to no part
 *
 * The text starts a part, at the label `f`. Every module also has the functions `g` and `h`, and
 * the PLT entries `enter`, `exit` and `other`, which jump through `enter_slot` and so on. */
#ifndef TESTS_UNIT_DISASM_MODULE_H
#define TESTS_UNIT_DISASM_MODULE_H

#include "symbolizer/machine_code.h"

#define LEA_RDI(label) " 48 8d 3d >" #label " "
#define LEA_RBX(label) " 48 8d 1d >" #label " "
#define LEA_RDX(label) " 48 8d 15 >" #label " "
#define RBX_TO_RDI " 48 89 df "
#define CALL(label) " e8 >" #label " "
#define JUMP(label) " e9 >" #label " "
#define BRANCH(label) " 0f 85 >" #label " "
#define JUMP_TO_RAX " ff e0 "
#define ENDBR " f3 0f 1e fa "
#define RET " c3 "

/* The caller frees it with machine_code_free(). */
struct machine_code *module_assemble(const char *text);

uint64_t module_address(const struct machine_code *code, const char *label);

/* The first label at `address`, or "?". It lasts as long as the process. */
const char *module_label(const struct machine_code *code, uint64_t address);

#endif
