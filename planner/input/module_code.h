/* All that the planner reads from a module's file. Addresses are those in the file, and those of
 * code fit in 32 bits. */
#ifndef PLANNER_INPUT_MODULE_CODE_H
#define PLANNER_INPUT_MODULE_CODE_H

#include "symbolizer/dwarf/byte_cursor.h"
#include "symbolizer/elf_image.h"
#include "symbolizer/ranges.h"

enum { MAX_CODE_BYTES = 1 << 30, FRAME_UNKNOWN = -1 };

struct loaded_section {
    struct range range;
    bool is_code;         /* the linker's own, such as the PLT, does not count */
    const uint8_t *bytes; /* NULL until they are needed, unless it is code */
    Elf_Scn *source;
};

/* What the unwind tables say of the instructions from an address on. */
struct frame_row {
    uint32_t address;
    /* How far the stack pointer is below where it was at the function's entry. It is FRAME_UNKNOWN
     * if the frame is described in another way, or has no caller. */
    int32_t size;
};

/* A function, or a separate part of one such as its cold code. */
struct described_part {
    struct range range;
    uint32_t first_row, row_count; /* by address; the first is at the part's start */
};

struct landing_pad {
    uint32_t part; /* the start of the code that the exception leaves */
    uint32_t address;
};

struct module_code {
    uint16_t machine;
    bool is_fixed; /* it is not position-independent, so a constant may be an address */
    uint64_t entry_point;
    uint32_t start, end; /* of all its code */
    uint32_t code_bytes; /* without what lies between its sections */

    GArray *sections; /* of struct loaded_section, by address; none overlap */
    /* Of struct described_part, by address. Each lies within a section of code; none overlap. */
    GArray *parts;
    GArray *frame_rows;   /* of struct frame_row */
    GArray *landing_pads; /* of struct landing_pad */
    GArray *pointers;     /* of uint32_t: each address of code that data may hold, or is exported */
    GArray *probes;       /* of uint32_t: the no-ops of USDT probes */
    GArray *restartable;  /* of uint32_t: addresses in restartable sequences (rseq) */
    GArray *hooks; /* of uint64_t, rising: the GOT slots and PLT entries of the compiler's hooks */
};

/* Returns a module with empty tables. */
struct module_code *module_code_new(uint16_t machine);
void module_code_free(struct module_code *module);

/* The bytes from `address` to the end of its section; none if it is in no section. Only one thread
 * at a time may ask for those of data. */
struct byte_cursor module_code_at(const struct module_code *module, uint64_t address);

static inline bool module_code_has(const struct module_code *module, uint64_t address)
{
    return address - module->start < module->end - module->start;
}

#endif
