/* The stub areas of this process: one copy of a plan (protocol/patch_plan.h) for each patched
 * module. They belong to no module, so unwinders find them here. */
#ifndef LIBPROFILE_SYS_STUB_AREAS_H
#define LIBPROFILE_SYS_STUB_AREAS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "libprofile/sys/compiler.h"
#include "protocol/patch_plan.h"

enum { MAX_STUB_AREAS = 4096 };

/* An address range that any thread may test while another sets or clears it. */
struct published_range {
    _Atomic uint64_t start, end;
};

struct stub_area {
    struct published_range stubs, module;
    _Atomic unsigned readers;
};

/* How many places in the table have ever been used. */
extern INTERNAL _Atomic unsigned stub_area_count;

/* Whether any of the program's code may run a stub. */
static ALWAYS_INLINE bool process_is_patched(void)
{
    return atomic_load_explicit(&stub_area_count, memory_order_relaxed) > 0;
}

/* These take no lock, and return an index in the table or -1. The answer stays true only while the
 * address is in use, as one on the caller's stack is. */
int stub_area_at(uint64_t address);
int stub_area_of_module_at(uint64_t address);

const struct stub_area *stub_area(int index);

/* For an address that may not be in use. Keeps the area mapped until stub_area_unpin, or returns
 * false if it no longer has the address in its stubs or its module. */
bool stub_area_pin(int index, uint64_t address);
void stub_area_unpin(int index);

static inline const struct plan_header *stub_area_plan(int index)
{
    return (const struct plan_header *)atomic_load(&stub_area(index)->stubs.start);
}

/* Only one thread at a time may call the next three. The first returns -1 if the table is full. */
int stub_area_vacancy(void);
void stub_area_add(int index, uint64_t stubs_start, uint64_t stubs_end, uint64_t module_start,
                   uint64_t module_end);

/* Returns whether the area may be unmapped, which it may not if it stays pinned. */
bool stub_area_remove(int index);

#endif
