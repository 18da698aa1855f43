/* Steps from a frame to its caller, by the unwind tables of one file. libdw finds the rule for an
 * address once, and it is kept. It serves one thread at a time. */
#ifndef MANAGER_UNWIND_FRAME_RULES_H
#define MANAGER_UNWIND_FRAME_RULES_H

#include "manager/unwind/sampled_thread.h"
#include "symbolizer/elf_image.h"

struct frame_rules;

/* It reads all that it needs of the file at once, but `elf` must outlive it. */
struct frame_rules *frame_rules_new(Elf *elf);
void frame_rules_free(struct frame_rules *rules);

/* Code that is built without unwind tables, but with -g, has its rules in .debug_frame. `image`
 * holds the same Elf, and loses its other DWARF sections. */
void frame_rules_add_debug_frame(struct frame_rules *rules, struct elf_image *image);

enum unwind_step {
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED, /* from a signal's frame; the new address is no return address */
    STEP_AT_ROOT,
    STEP_NO_RULE,
    STEP_FAILED, /* the copy of the stack ends, or the rule is not understood */
};

/* `address` is in the file. The registers change only for the first two results. */
enum unwind_step frame_rules_step(struct frame_rules *rules, uint64_t address,
                                  struct sampled_thread *state);

#endif
