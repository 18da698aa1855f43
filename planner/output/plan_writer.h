/* Gathers the stubs and patches of a module, and puts the plan together. */
#ifndef PLANNER_OUTPUT_PLAN_WRITER_H
#define PLANNER_OUTPUT_PLAN_WRITER_H

#include "planner/output/stub_frames.h"

struct plan_writer {
    struct plan_buffer
        stubs; /* it starts with room for the header, so its offsets are the plan's */
    struct stub_frames frames;
    struct plan_buffer patches;
    GArray *functions; /* of struct plan_function */
    struct code_range reach;
};

void plan_writer_init(struct plan_writer *writer, const struct frame_format *format);
void plan_writer_clear(struct plan_writer *writer);

static inline uint32_t stub_offset(const struct plan_writer *writer)
{
    return buffer_size(&writer->stubs);
}

/* Gives the state at the instruction that is written next, and from there on. */
static inline void stub_describe(struct plan_writer *writer, struct stub_state state)
{
    stub_frames_describe(&writer->frames, stub_offset(writer), state);
}

/* The displacement at `offset` leads to the module's `address`. */
void stub_refers_to(struct plan_writer *writer, uint32_t offset, uint32_t address);

/* `leads_to_stub` says that its last 4 bytes hold a displacement to one. */
void plan_writer_add_patch(struct plan_writer *writer, const struct plan_patch *patch,
                           bool leads_to_stub);

/* Adds a function, with the patches that were added since the last. */
void plan_writer_add_function(struct plan_writer *writer, uint32_t address,
                              struct code_range interdependent, bool has_detour);

/* Returns NULL if the plan would be larger than MAX_PLAN_BYTES. */
GBytes *plan_writer_finish(struct plan_writer *writer, uint16_t machine);

#endif
