/* Turns a thread's registers and a copy of its stack into an interned stack, without frame
 * pointers. The runtime's own frames are left out, or become PROFILE_OWN_FRAME if the thread was
 * running in them. It serves one thread at a time. */
#ifndef MANAGER_UNWIND_SAMPLE_UNWINDER_H
#define MANAGER_UNWIND_SAMPLE_UNWINDER_H

#include "manager/calls/stack_table.h"
#include "manager/modules/stub_map.h"
#include "manager/unwind/code_maps.h"

enum { MAX_SAMPLED_FRAMES = 1 << 18 };

struct sample_unwinder;

/* The arguments must outlive it. Its stacks live as long as it does. */
struct sample_unwinder *sample_unwinder_new(struct symbol_registry *symbols, struct stub_map *stubs,
                                            struct diagnostics *diagnostics);
void sample_unwinder_free(struct sample_unwinder *unwinder);

/* The caller keeps these up to date. */
struct code_maps *sample_unwinder_maps(struct sample_unwinder *unwinder);
struct code_files *sample_unwinder_files(struct sample_unwinder *unwinder);

/* A stack that could not be followed to its root starts with a gap. `state` is NULL for a thread
 * that has no registers of its own, as it has not at the end of its exit. */
const struct stack *sample_unwinder_unwind(struct sample_unwinder *unwinder, pid_t pid,
                                           const struct sampled_thread *state, bool is_in_kernel);

/* Unwinds, but keeps nothing. `stop`, unless it is NULL, gets the registers of the last frame. */
bool sample_unwinder_reaches_root(struct sample_unwinder *unwinder, pid_t pid,
                                  const struct sampled_thread *state, struct sampled_thread *stop);

#endif
