/* The unwind rules of stubs. libunwind cannot follow their tables on aarch64, so we read them
 * ourselves: they hold only the few operations that planner/output/stub_frames.c writes. */
#ifndef LIBPROFILE_UNWIND_STUB_RULES_H
#define LIBPROFILE_UNWIND_STUB_RULES_H

#include "libprofile/unwind/unwinder.h"

/* Returns false if the address is in no stub area. It takes no lock. */
bool stub_rule_for(uint64_t return_address, struct unwind_rule *rule);

#endif
