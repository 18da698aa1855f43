/* Reads the unwind tables of a plan (protocol/patch_plan.h). They hold only the few operations that
 * planner/output/stub_frames.c writes, and libunwind cannot follow those on aarch64. */
#ifndef PROTOCOL_UNWIND_STUB_ROWS_H
#define PROTOCOL_UNWIND_STUB_ROWS_H

#include "protocol/unwind/eh_frame.h"

/* How a stub differs from the program, at one of its instructions. */
struct stub_row {
    /* Of the instruction that the program runs next, or on x86-64 one more. It is an address in the
     * module's file unless the plan has been relocated; 0 if the tables have none. */
    uint64_t address;
    int32_t stack_bytes; /* that the stub has taken */
    bool has_saved_link; /* in the highest word of those */
};

/* `index` is one of the plan's two, and must not be empty. */
struct stub_row stub_row_at(const struct eh_frame_header *index, uint64_t address);

#endif
