/* What an instruction does with a register that carries an argument or a result. */
#ifndef PLANNER_ARCH_REGISTER_USE_H
#define PLANNER_ARCH_REGISTER_USE_H

#include "planner/input/wanted_capture.h"

struct decoded_instruction;

struct register_use {
    bool reads, writes; /* for sure */
    bool may_write;
};

struct register_use register_use_x86_64(const struct decoded_instruction *instruction,
                                        struct value_register reg);
struct register_use register_use_aarch64(const struct decoded_instruction *instruction,
                                         struct value_register reg);

int64_t stack_argument_x86_64(const struct decoded_instruction *instruction, int32_t frame);

#endif
