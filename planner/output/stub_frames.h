/* Writes the unwind tables of the stubs.
 *
 * A stub is described as if the program had called it from the instruction that it is about to
 * run. So an unwinder goes on with the function's own rules and exception tables, at the address at
 * which it would have found the function untraced. */
#ifndef PLANNER_OUTPUT_STUB_FRAMES_H
#define PLANNER_OUTPUT_STUB_FRAMES_H

#include <stdbool.h>

#include "planner/output/plan_buffer.h"

/* The numbers are DWARF's. */
struct frame_format {
    uint8_t stack_register;
    uint8_t address_register; /* stands for the address of the instruction */
    uint8_t link_register;    /* 0 if there is none */
    /* libgcc tells frames apart by their stack pointer, less 1 if a signal has interrupted them. A
     * stub adds nothing to the stack. Where a function may add nothing either, the stub must count
     * as a signal frame. Elsewhere it must not, and gives a return address. */
    bool is_signal_frame;
};

/* How a stub differs from the program at one of its instructions. */
struct stub_state {
    uint32_t address;    /* of the instruction that the program would run next */
    int32_t stack_bytes; /* that the stub has taken; a multiple of 8, and at least -128 */
    bool has_saved_link; /* in the highest word of those */
};

struct stub_frames {
    struct plan_buffer section; /* .eh_frame */
    const struct frame_format *format;
    GArray *descriptions; /* of struct index_entry */
    GArray *hop_targets;
    uint32_t offset; /* in the stubs, of the latest row */
    struct stub_state state;
};

void stub_frames_init(struct stub_frames *frames, const struct frame_format *format);
void stub_frames_clear(struct stub_frames *frames);

/* These go around a run of stubs. Offsets are in the plan, and must not decrease. */
void stub_frames_begin(struct stub_frames *frames, uint32_t offset);
void stub_frames_describe(struct stub_frames *frames, uint32_t offset, struct stub_state state);
void stub_frames_end(struct stub_frames *frames, uint32_t offset);

/* The jump that a hop from `origin` leads to is described as a stub is. */
void stub_frames_add_hop(struct stub_frames *frames, uint32_t origin, struct code_range target);

/* Completes the section, which will lie at `offset` in the plan. Fills in `index`, which will
 * follow it directly, with the .eh_frame_hdr of the stubs and then that of the hops. Returns where
 * the second starts in it. */
uint32_t stub_frames_finish(struct stub_frames *frames, uint32_t offset, struct plan_buffer *index);

#endif
