/* A plan as a process would hold it: relocated, in a stub area just above the module. Addresses are
 * those of the module's file; only the plan's 64-bit fields have LOAD_BIAS added. */
#ifndef TESTS_UNIT_PLANNER_LOADED_PLAN_H
#define TESTS_UNIT_PLANNER_LOADED_PLAN_H

#include <elfutils/libdw.h>

#include "planner/input/module_code.h"
#include "protocol/patch_plan.h"

#define LOAD_BIAS UINT64_C(0x7e1234560000)

struct loaded_plan {
    const struct module_code *module;
    uint8_t *bytes;
    size_t size;
    uint64_t area;      /* the address of the bytes */
    bool is_too_far;    /* no stub area could reach all that it must */
    struct range stubs; /* addresses */
    const struct plan_header *header;
    const struct plan_function *functions;
    const struct plan_patch *patches;
    GArray *descriptions; /* of struct range: the stubs that each FDE describes */
    GArray *hop_targets;  /* the same, for the jumps that hops lead to */
    Elf *elf;
    Dwarf_CFI *frames;
};

/* What the stubs' unwind tables say at an instruction. */
struct unwind_state {
    uint64_t address; /* of the program's instruction, or 0 if there is no rule */
    int64_t stack_bytes;
    bool has_saved_link;
};

/* Returns NULL, or what is wrong with the plan's tables. It must be cleared in either case. */
const char *loaded_plan_init(struct loaded_plan *plan, const struct module_code *module,
                             GBytes *bytes);
void loaded_plan_clear(struct loaded_plan *plan);

static inline bool is_in_stubs(const struct loaded_plan *plan, uint64_t address)
{
    return address - plan->stubs.start < plan->stubs.size;
}

/* The bytes from there on, of the stub area or of the unpatched module. */
struct byte_cursor loaded_plan_at(const struct loaded_plan *plan, uint64_t address);

/* As libdw reads it. */
struct unwind_state loaded_plan_unwind(const struct loaded_plan *plan, uint64_t address);

#endif
