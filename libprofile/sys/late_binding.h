/* The real function behind a hook, for libraries that we do not link: libstdc++, libgcc_s, Boost.
 * They may be loaded at any time, or never, and with RTLD_LOCAL, where RTLD_NEXT does not look. */
#ifndef LIBPROFILE_SYS_LATE_BINDING_H
#define LIBPROFILE_SYS_LATE_BINDING_H

#include <stdbool.h>

/* Returns the function that `name`, a literal, would resolve to for the code at `caller` if we were
 * not loaded, or NULL if there is none. `sibling` is NULL, or names a function of the same library
 * that has no hook and that the caller has just called. Any thread may call it. */
void *late_binding(const char *name, const char *sibling, const void *caller);

#define LATE_BESIDE(function, sibling, caller)                                                     \
    ((__typeof__(&function))late_binding(#function, sibling, caller))
#define LATE(function, caller) LATE_BESIDE(function, NULL, caller)

/* How many loaded modules but ours export the name. It allocates nothing. */
unsigned definitions_elsewhere(const char *name);

static inline bool is_defined_elsewhere(const char *name)
{
    return definitions_elsewhere(name) > 0;
}

/* Empties the cache. Call it when a library may have been unloaded. */
void late_bindings_forget(void);

#endif
