/* Makes machine code from a line of text, which is a list of words:
 *     4c              a byte, in hex
 *     90*12           that many of them
 *     d65f03c0        an instruction of aarch64
 *     14000000>name   the same, with the distance to a label in its field
 *     name:           a label
 *     >name           the 32-bit distance from the end of this field to the label
 *     ~name           the same in 8 bits
 *     $name           the label's address in 32 bits
 *     =name           the same in 64 bits
 *     -name           the 32-bit distance from the label `table` to this one
 *     |               the start of a part: a function, or a piece that was split from one
 *     .               the start of bytes that belong to no part */
#ifndef TESTS_UNIT_DISASM_ASSEMBLER_H
#define TESTS_UNIT_DISASM_ASSEMBLER_H

#include "symbolizer/ranges.h"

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

enum { ASSEMBLY_BASE = 0x1000 };

struct label {
    const char *name; /* it lasts as long as the process */
    uint64_t address;
};

struct assembly {
    GByteArray *bytes;
    GArray *labels; /* of struct label, by address */
    GArray *parts;  /* of struct range */
};

#define FOR_EACH_LABEL(each, assembly)                                                             \
    for (const struct label *each = (const struct label *)(assembly)->labels->data;                \
         each < (const struct label *)(assembly)->labels->data + (assembly)->labels->len; each++)

struct assembly assemble(const char *text);
void assembly_clear(struct assembly *assembly);

uint64_t assembly_address(const struct assembly *assembly, const char *name);

#endif
