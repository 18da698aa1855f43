/* Decodes a module's code and a plan's stubs for the tests. It shares nothing with the planner. */
#ifndef TESTS_UNIT_PLANNER_STEPS_H
#define TESTS_UNIT_PLANNER_STEPS_H

#include "tests/unit/planner/loaded_plan.h"

enum step_flow {
    STEP_ON,
    STEP_BRANCH,
    STEP_JUMP,
    STEP_CALL,
    STEP_INDIRECT_JUMP,
    STEP_RETURN,
    STEP_TRAP
};

/* An instruction, or those that stand for one. */
struct step {
    uint8_t size; /* 0 if the bytes are no instruction */
    enum step_flow flow;
    bool is_filler;
    bool goes_to_target, uses_target, computes_target;
    uint64_t target;
    /* What a copy must keep: the bytes, with zeros for the distance to the target. For a branch, it
     * is the condition. */
    uint8_t shape[16], shape_size;
    uint8_t field; /* on x86-64, the offset of that distance */
};

/* The instructions that call a hook. */
struct hook_steps {
    uint8_t size;
    enum stub_hook hook;
    uint64_t function;
    struct code_range parts[PLAN_FUNCTION_PARTS]; /* for STUB_HOOK_JUMP, as is the next */
    uint64_t push;       /* the address of the step that pushes the target */
    int32_t frame_bytes; /* at a redirected call, how far the stack pointer is below the entry's */
    unsigned count;
    struct unwind_state states[8]; /* that each must have, but `address` is the instruction's own */
};

struct step step_decode(const struct loaded_plan *plan, struct byte_cursor bytes, uint64_t address);
struct step step_at(const struct loaded_plan *plan, uint64_t address);
struct step step_of_patch(const struct loaded_plan *plan, const struct plan_patch *patch);

bool step_goes_on(const struct step *step);
bool step_is_copy(const struct step *a, const struct step *b);
bool step_is_opposite(const struct step *a, const struct step *b);

/* Returns false unless a hook is called from there on, exactly as the runtime expects. */
bool hook_steps_at(const struct loaded_plan *plan, uint64_t address, struct hook_steps *steps);

#endif
