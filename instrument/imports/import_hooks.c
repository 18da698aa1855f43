#include "instrument/imports/import_hooks.h"

#include <stdatomic.h>
#include <string.h>

#include "base/hash.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/compiler.h"

/* The index has room for several times the hooks that there are. C++ names can be very long, so
 * only their start is hashed. */
enum { INDEX_BITS = 10, INDEX_SIZE = 1 << INDEX_BITS, HASHED_BYTES = 32 };

extern INTERNAL struct import_hook __start_fxtprof_imports[], __stop_fxtprof_imports[];

/* One more than a hook's position; 0 is vacant. */
static _Atomic uint16_t by_name[INDEX_SIZE];

static uint32_t home_of(const char *name)
{
    uint32_t hash = 0;

    for (int i = 0; i < HASHED_BYTES && name[i]; i++)
        hash = hash * 33 + (uint8_t)name[i];
    return hash_index_32(hash, INDEX_BITS);
}

void import_hooks_start(void)
{
    for (const struct import_hook *hook = __start_fxtprof_imports; hook < __stop_fxtprof_imports;
         hook++) {
        uint32_t place = home_of(hook->name);
        while (by_name[place])
            place = (place + 1) % INDEX_SIZE;
        by_name[place] = (uint16_t)(hook - __start_fxtprof_imports + 1);
    }
}

const struct import_hook *import_hook_named(const char *name)
{
    for (uint32_t place = home_of(name); by_name[place]; place = (place + 1) % INDEX_SIZE) {
        const struct import_hook *hook = &__start_fxtprof_imports[by_name[place] - 1];
        if (strcmp(hook->name, name) == 0)
            return hook;
    }
    return NULL;
}

/* What no module exports under the name is a thunk already, or the PLT entry of an executable,
 * whose own import is rebound. */
void *import_hook_bind(const struct import_hook *hook, void *real, const struct link_map *caller)
{
    const struct link_map *definer = real ? module_at(real) : NULL;

    if (!definer || definer->l_ld == _DYNAMIC || module_export(definer, hook->name) != real ||
        (hook->applies && !hook->applies(hook, caller, definer)))
        return real;
    if (hook->function) {
        *hook->real = real;
        return hook->function;
    }
    void *thunk = thunk_for(&(struct thunk){hook->handler, real, {hook->detail}});
    if (!thunk)
        import_hooks_report_failure();
    return thunk ? thunk : real;
}

bool is_called_in_other_namespace(const struct import_hook *hook, const struct link_map *caller,
                                  const struct link_map *definer)
{
    (void)hook, (void)definer;
    return caller && !is_in_first_namespace(caller);
}

void import_hooks_report_failure(void)
{
    process_add_diagnostic(DIAGNOSTIC_MISSED_FREES "some of a library's calls could not be hooked",
                           0);
}
