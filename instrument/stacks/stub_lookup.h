/* Shows the stubs' unwind tables to the program's own unwinders, which ask the loader for the
 * module around an address. A signal may interrupt a stub, and its handler may throw, cancel the
 * thread or take a backtrace. */
#ifndef INSTRUMENT_STACKS_STUB_LOOKUP_H
#define INSTRUMENT_STACKS_STUB_LOOKUP_H

#include "libprofile/sys/find_object.h"

/* As find_object, for an address in a stub. */
bool stub_lookup_object(uint64_t address, struct dl_find_object *found);

/* If a dl_iterate_phdr is an unwinder's search for a stub, this offers the callback that stub's
 * tables, and returns its result. Otherwise it returns 0. */
int stub_lookup_by_callback(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument);

#endif
