/* A module made from a line of text, behind the interface of symbolizer/machine_code.h.
 *
 * The text, which is as assembler.h says, starts a part at the label `f`. Every module also has the
 * functions `g` and `h`, and the PLT entries `enter`, `exit` and `other`, which jump through
 * `enter_slot` and so on. */
#ifndef TESTS_UNIT_DISASM_MODULE_H
#define TESTS_UNIT_DISASM_MODULE_H

#include "symbolizer/machine_code.h"
#include "tests/unit/disasm/assembler.h"

/* The caller frees it with machine_code_free(). */
struct machine_code *module_assemble(const char *text);

uint64_t module_address(const struct machine_code *code, const char *label);

/* The first label at `address`, or "?". It lasts as long as the process. */
const char *module_label(const struct machine_code *code, uint64_t address);

#endif
