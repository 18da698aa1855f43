/* The modules of all of the loader's namespaces. dl_iterate_phdr gives only the caller's own, and
 * so none that dlmopen has loaded. Those are found from glibc 2.35 on. */
#ifndef LIBPROFILE_LOADER_NAMESPACES_H
#define LIBPROFILE_LOADER_NAMESPACES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "libprofile/sys/dynamic_symbols.h"

/* The list of one namespace's modules, in the order of loading. The program's own has index 0, and
 * an unused one gives an empty list. Returns false past the last. Hold a lock of the loader's. */
bool namespace_at(unsigned index, const struct link_map **first);

/* Describes a module of any namespace. Returns false while it is still being loaded, and for the
 * loader's own stand-in in another namespace. */
bool namespace_describe(const struct link_map *module, struct dl_phdr_info *info);

/* Calls the callback for each module outside the program's namespace. Call it from a callback of
 * dl_iterate_phdr. Returns false if it had to pass over one that is still being loaded. */
bool namespaces_iterate(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument);

/* Whether the module is in the program's own namespace. It takes a lock if there are others. */
bool is_in_first_namespace(const struct link_map *module);

/* The first module and the C library in that one's namespace, or NULL. Hold a lock of the loader's,
 * unless the module is the executable. */
const struct link_map *namespace_first(const struct link_map *module);
const struct link_map *namespace_libc(const struct link_map *module);

/* Whether the C library of the namespace that has this address may have started a thread. */
bool namespace_may_have_threads(uint64_t address);

/* The address of the function or variable that the module exports under the name, or NULL. */
void *module_export(const struct link_map *module, const char *name);

/* The module that has the address, or NULL. */
const struct link_map *module_at(const void *address);

#endif
