/* What the planner needs of an instruction set. Each is built on every machine, so that all can be
 * tested anywhere. */
#ifndef PLANNER_ARCH_ARCHITECTURE_H
#define PLANNER_ARCH_ARCHITECTURE_H

#include "planner/arch/register_use.h"
#include "planner/output/plan_writer.h"

enum instruction_kind {
    CODE_NONE, /* no instruction starts at this byte */

    /* These can be moved to a stub. */
    CODE_PLAIN,
    CODE_NO_OP,
    CODE_MAY_FAULT, /* as plain, but better left in place, where the architecture allows that */
    CODE_BRANCH,    /* conditional */
    CODE_JUMP,
    CODE_INDIRECT_JUMP,
    CODE_RETURN,

    /* These stay where they are. */
    CODE_CALL,
    CODE_LANDING,    /* it must come first in a function: endbr64, bti and paciasp */
    CODE_PINNED,     /* any other that goes on to the next, such as a system call */
    CODE_BREAKPOINT, /* it is also used as padding */
    CODE_TRAP,       /* it does not go on to the next */

    /* The analysis gives these to bytes; no decoder does. */
    CODE_PADDING, /* never run */
    CODE_HOST,    /* moved for good, to make room for the target of a hop */
};

/* What an instruction's `target` is. */
enum target_kind {
    TARGET_NONE,
    TARGET_CODE,    /* it goes there */
    TARGET_ADDRESS, /* it computes that address */
    TARGET_MEMORY,  /* it reads or writes there, or goes to the address that is there */
    TARGET_CONSTANT,
};

/* What makes a function unsafe to patch, even if the instruction stays in place. */
enum instruction_hazard {
    HAZARD_NONE,
    HAZARD_STATE,    /* it changes something that the hooks count on, such as the thread pointer */
    HAZARD_SCALABLE, /* it uses SVE, whose registers do not survive a system call */
};

struct decoded_instruction {
    const uint8_t *bytes;
    uint32_t address;
    uint8_t size;
    uint8_t kind;        /* enum instruction_kind */
    uint8_t target_kind; /* enum target_kind */
    uint8_t hazard;      /* enum instruction_hazard */
    uint32_t target;     /* at most INT32_MAX: one that is further away pins the instruction */
    uint32_t constant;   /* one that it has beside a target in memory, or 0 */
};

enum jump_form {
    FORM_JUMP,
    FORM_HOP,  /* a short jump */
    FORM_CALL, /* of the given size */
};

struct hook_call {
    enum stub_hook hook;
    uint32_t function;
    uint32_t record; /* the offset of its struct plan_jump or plan_capture, if it has one */
    const struct decoded_instruction *site;
    /* If the site is a call that now leads to the stub: by how much the stack has grown since the
     * function's entry, with that call's return address. Otherwise 0. */
    int32_t stack_bytes;
};

struct architecture {
    struct frame_format frame_format;
    uint8_t jump_size;
    uint8_t hop_size;             /* 0 if a jump fits in place of any instruction */
    uint8_t max_call_stack_bytes; /* the limit of `stack_bytes` in a hook_call */
    bool needs_record;            /* for every hook, and not only for STUB_HOOK_JUMP */

    /* Fills in the rest of the instruction, from its address and `available` of its bytes. Returns
     * false if those are no instruction. */
    bool (*decode)(struct decoded_instruction *instruction, size_t available);

    struct register_use (*use_of)(const struct decoded_instruction *instruction,
                                  struct value_register reg);

    /* Returns the offset in the arguments on the stack that an operand refers to, or a negative
     * number. `frame` is as in struct frame_row. It is NULL if no struct is copied there whole. */
    int64_t (*stack_argument_of)(const struct decoded_instruction *instruction, int32_t frame);

    /* Encodes a jump of `size` bytes, to `distance` past its own start. Unless it is a hop, its
     * last 4 bytes hold the displacement. */
    void (*encode_jump)(uint8_t *bytes, enum jump_form form, size_t size, uint32_t distance);

    /* The rest write to the stubs. The caller has described the state before each. */

    void (*call_hook)(struct plan_writer *writer, const struct hook_call *call);
    /* Jumps to STUB_HOOK_DETOUR with the struct plan_detour at the offset `record`. It first undoes
     * `landing`, the function's instruction that has run already, unless that is NULL. */
    void (*detour)(struct plan_writer *writer, uint32_t record, uint32_t entry,
                   const struct decoded_instruction *landing);
    /* Does what the instruction does. It is no direct jump or branch. For a call whose return
     * address has been pushed already, it goes where that leads. */
    void (*copy)(struct plan_writer *writer, const struct decoded_instruction *instruction);
    /* Writes the opposite of a branch. Once it is known how far that skips, `end_skip` sets it. */
    void (*begin_skip)(struct plan_writer *writer, const struct decoded_instruction *branch);
    void (*end_skip)(uint8_t *skip, uint32_t distance);
};

/* The first is NULL in a build without Zydis. */
const struct architecture *architecture_x86_64(void);
const struct architecture *architecture_aarch64(void);

/* Whether the hook gets the address of its record, and not that of the function. */
static inline bool hook_takes_record(enum stub_hook hook)
{
    return hook != STUB_HOOK_ENTER && hook != STUB_HOOK_EXIT;
}

static inline bool kind_is_movable(enum instruction_kind kind)
{
    return kind >= CODE_PLAIN && kind <= CODE_RETURN;
}

/* Whether control may pass from such an instruction to the one after it. */
static inline bool kind_falls_through(enum instruction_kind kind)
{
    return kind != CODE_JUMP && kind != CODE_INDIRECT_JUMP && kind != CODE_RETURN &&
           kind != CODE_TRAP && kind != CODE_PADDING;
}

/* For decoders. */
static inline void instruction_set_target(struct decoded_instruction *instruction,
                                          enum target_kind kind, uint64_t target)
{
    if (target <= INT32_MAX) {
        instruction->target_kind = (uint8_t)kind;
        instruction->target = (uint32_t)target;
    } else if (kind != TARGET_CONSTANT && instruction->kind != CODE_CALL) {
        instruction->kind = kind_falls_through(instruction->kind) ? CODE_PINNED : CODE_TRAP;
    }
}

#endif
