/* The unwind tables and rules of the stubs in this process. */
#ifndef LIBPROFILE_UNWIND_STUB_RULES_H
#define LIBPROFILE_UNWIND_STUB_RULES_H

#include "libprofile/unwind/unwinder.h"

/* Both return false unless the address is in a stub, or is the jump that a hop leads to. They take
 * no lock. */
bool stub_tables_at(uint64_t address, struct unwind_tables *tables);
bool stub_rule_for(uint64_t return_address, struct unwind_rule *rule);

#endif
