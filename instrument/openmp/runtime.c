#include "instrument/openmp/runtime.h"

#include "libprofile/loader/namespaces.h"
#include "libprofile/process/process.h"

/* An address in the runtime that is followed. */
static void *_Atomic followed;

bool openmp_is_followed(const struct import_hook *hook, const struct link_map *caller,
                        const struct link_map *definer)
{
    (void)hook;
    void *known = followed;

    /* Programs that can do without OpenMP may have stubs of its locks. */
    if (caller == definer || !module_export(definer, "GOMP_barrier"))
        return false;
    if (!known || !module_at(known))
        atomic_compare_exchange_strong(&followed, &known, definer->l_ld);
    if (followed == definer->l_ld)
        return true;
    process_add_diagnostic("the waits in a second OpenMP runtime are seen only where it blocks", 0);
    return false;
}

bool openmp_is_followed_libgomp(const struct import_hook *hook, const struct link_map *caller,
                                const struct link_map *definer)
{
    return openmp_is_followed(hook, caller, definer) && !module_export(definer, "__kmpc_barrier");
}
