/* Hooks of an OpenMP runtime. They follow the first one that a module imports from. A process
 * seldom has another, whose waits only polling then finds. */
#ifndef INSTRUMENT_OPENMP_RUNTIME_H
#define INSTRUMENT_OPENMP_RUNTIME_H

#include <stdatomic.h>

#include "instrument/imports/import_hooks.h"

/* Each is for `applies`. The second leaves out LLVM's runtime, which has libgomp's functions too.
 */
bool openmp_is_followed(const struct import_hook *hook, const struct link_map *caller,
                        const struct link_map *definer);
bool openmp_is_followed_libgomp(const struct import_hook *hook, const struct link_map *caller,
                                const struct link_map *definer);

/* Starts the definition of a hook, in which REAL_OPENMP(name) is the runtime's function. */
#define OPENMP_HOOK(applies_if, type, name, parameters)                                            \
    static void *_Atomic real_##name;                                                              \
    static type on_##name parameters;                                                              \
    IMPORT_HOOK(name, .applies = applies_if, .function = on_##name, .real = &real_##name);         \
    static type on_##name parameters

#define REAL_OPENMP(name)                                                                          \
    ((__typeof__(&on_##name))atomic_load_explicit(&real_##name, memory_order_relaxed))

#endif
