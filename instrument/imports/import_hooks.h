/* Hooks that exist only where the real function does. An exported hook would mislead a program that
 * tests for the function with a weak symbol or dlsym. These are not exported: the imports of each
 * module are rebound to them as it loads, and dlsym returns them.
 *
 *     static uintptr_t on_barrier(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
 *                                 const struct thunk *thunk)
 *     {
 *         return thunk->real(a, b, c, d, e);
 *     }
 *     IMPORT_HOOK(GOMP_barrier, on_barrier);
 *
 * Calls that a library makes of its own functions are hooked only if they go through its PLT. */
#ifndef INSTRUMENT_IMPORTS_IMPORT_HOOKS_H
#define INSTRUMENT_IMPORTS_IMPORT_HOOKS_H

#include <link.h>
#include <stdbool.h>

#include "instrument/imports/thunks.h"

struct import_hook {
    const char *name;
    thunk_handler *handler;
    const void *detail; /* becomes the thunk's first */
    /* Whether to hook the calls that one module makes of the other's function. NULL hooks all. */
    bool (*applies)(const struct import_hook *hook, const struct link_map *caller,
                    const struct link_map *definer);
    /* A hook may have these in place of a handler, and then any parameters. It can serve only one
     * library, which `applies` must choose. `*real` is set before `function` is called. */
    void *function;
    void *_Atomic *real;
};

/* The linker gathers these into an array, so their alignment must not exceed their size's. */
#define IMPORT_HOOK(name, ...)                                                                     \
    static struct import_hook import_hook_##name                                                   \
        __attribute__((used, section("fxtprof_imports"), aligned(sizeof(void *)))) = {#name,       \
                                                                                      __VA_ARGS__}

/* Call it once, at start-up. Until then no hook is found. */
void import_hooks_start(void);

/* Returns the hook of that name, or NULL. */
const struct import_hook *import_hook_named(const char *name);

/* Returns what `caller` is to call in place of `real`: a thunk, or else `real` itself. */
void *import_hook_bind(const struct import_hook *hook, void *real, const struct link_map *caller);

/* For `applies`: the caller has been loaded by dlmopen. */
bool is_called_in_other_namespace(const struct import_hook *hook, const struct link_map *caller,
                                  const struct link_map *definer);

/* Has the trace say that some calls could not be hooked. */
void import_hooks_report_failure(void);

#endif
