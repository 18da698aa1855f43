/* A module made from a line of text, and its plan.
 *
 * The text is as tests/unit/disasm/assembler.h says. Labels that start with @ tell what the rest of
 * the file would say of their address:
 *     @24: @?:        from here to the end of the part, the frame has that size, or an unknown one
 *     @data:          the code ends, and data follows
 *     @pointer:       data holds this address
 *     @pad:           a landing pad of the first part
 *     @rseq:          a restartable sequence
 *     @probe:         a USDT probe
 *     @hook:          the PLT entry or the GOT slot of a compiler's hook
 *     @start:         the program's entry point
 *     @symbol: @cold: a symbol names a function, or a cold part
 *     @skip:          this function is not chosen
 *     @fixed:         the module is not position-independent
 *
 * The text starts a part, at the label `f`. */
#ifndef TESTS_UNIT_PLANNER_SAMPLE_H
#define TESTS_UNIT_PLANNER_SAMPLE_H

#include "planner/planner.h"
#include "tests/unit/disasm/assembler.h"

struct sample {
    struct assembly assembly;
    struct module_code *module;
    struct plan *plan;
};

/* The test fails unless plan_check accepts the plan. */
struct sample sample_plan(uint16_t machine, const char *text);
void sample_clear(struct sample *sample);

#endif
