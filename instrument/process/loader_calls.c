/* These functions search from the module that called them, so each hook jumps to the real one, and
 * does not see it return. What has been loaded is seen at its _init (see loading.c). A module of
 * dlmopen's, or one without an _init, is seen at the dlsym without which the program cannot use
 * it. */
#include "instrument/process/loader_calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "base/hash.h"
#include "instrument/arch/assembly.h"
#include "instrument/imports/import_hooks.h"
#include "instrument/imports/other_libc.h"
#include "instrument/imports/rebinding.h"
#include "instrument/process/new_modules.h"
#include "libprofile/arch/libc.h"
#include "libprofile/loader/loader_lock.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/loader/thread_keys.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/modules.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/module_list.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/sys/signals.h"

#define LOADER_TRAMPOLINE(name, before)                                                            \
    __asm__(ASSEMBLY_FUNCTION(name, LOADER_TRAMPOLINE_CODE(before)));                              \
    static __attribute__((used)) void *before

DECLARE_REAL(dlopen);
DECLARE_REAL(dlmopen);

static _Atomic uint64_t loads_seen;
static atomic_bool has_namespaces;
static atomic_bool has_put_off; /* modules were left unseen at their _init */

/* This thread's latest dlopen, until its modules have been seen. It may also have failed. */
static _Thread_local struct pending_load {
    uint32_t file_name; /* its hash; 0 if no load is pending */
    bool is_deep;
} pending;

static bool is_followed(void)
{
    return process_is_traced() || process_is_detached();
}

static uint32_t hash_of_file_name(const char *path)
{
    uint64_t hash = 0;

    for (; *path; path++)
        hash = *path == '/' ? 0 : hash_mix(hash + (uint8_t)*path);
    return (uint32_t)hash | 1;
}

/* New modules are at the end of their list, and a dlopen's own file comes before what it needs. */
static void rebind_last(const struct link_map *module, uint64_t count, bool is_other_namespace)
{
    struct lookup_scope scope = {is_other_namespace};

    while (module && module->l_next)
        module = module->l_next;
    for (; module && module->l_prev && count > 1; count--)
        module = module->l_prev;
    for (; module; module = module->l_next) {
        if (is_other_namespace && module == namespace_libc(module))
            thread_keys_share(module);
        if (!is_other_namespace && !scope.root && loads_seen &&
            pending.file_name == hash_of_file_name(module->l_name))
            scope = (struct lookup_scope){.root = module, .is_deep = pending.is_deep};
        rebind_imports(module, scope);
    }
}

static void see_new_modules(void)
{
    const uint64_t loads = modules_count_loads(), count = loads - loads_seen;
    const struct link_map *first;

    if (count == 0)
        return;
    late_bindings_forget();
    modules_publish_changes();
    if (has_namespaces)
        new_modules_patch_namespaces();
    for (unsigned index = 0; namespace_at(index, &first); index++)
        rebind_last(first, count, index > 0);
    /* It is stored last, so that the dlsym of another thread waits for the lock until now. */
    loads_seen = loads;
}

/* What the lookups call and allocate is not the program's doing, but what a signal handler does is.
 */
static void see_new_modules_unrecorded(void)
{
    const uint64_t mask = signals_block(), paused_below = stubs_paused_below;
    const bool entered = guard_enter();

    stubs_paused_below = CALLER_STACK_POINTER();
    see_new_modules();
    stubs_paused_below = paused_below;
    if (entered)
        guard_leave();
    signals_restore(mask);
}

static void catch_up(void)
{
    has_put_off = false;
    if (is_followed() && modules_count_loads() != loads_seen) {
        const int saved_errno = errno;
        loader_lock_run(see_new_modules_unrecorded);
        errno = saved_errno;
    }
    pending = (struct pending_load){0};
}

static int is_pending(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return hash_of_file_name(module->dlpi_name) == pending.file_name;
}

/* Catching up clears dlerror, which libc does not when it loads a module for iconv or NSS. */
void loader_calls_catch_up(void)
{
    if (!loads_seen || (pending.file_name && module_list_walk(is_pending, NULL)))
        catch_up();
    else
        has_put_off = true;
}

static void expect_load(const char *file, int flags, uint64_t caller)
{
    if (!file || flags & RTLD_NOLOAD || is_in_runtime(caller))
        return;
    if (pending.file_name || has_put_off)
        catch_up();
    pending = (struct pending_load){hash_of_file_name(file), flags & RTLD_DEEPBIND};
}

LOADER_TRAMPOLINE(dlopen, before_dlopen)(const char *file, int flags, void *unused, uint64_t caller)
{
    (void)unused;
    ensure_relocated();
    expect_load(file, flags, caller);
    return REAL(dlopen);
}

LOADER_TRAMPOLINE(dlmopen, before_dlmopen)
(Lmid_t space, const char *file, int flags, uint64_t caller)
{
    ensure_relocated();
    expect_load(file, space == LM_ID_BASE ? flags : flags & ~RTLD_DEEPBIND, caller);
    if (space != LM_ID_BASE && is_followed()) {
        other_libc_expect();
        has_namespaces = true;
        if (!is_defined_elsewhere("_dl_find_object"))
            process_add_diagnostic("what dlmopen loads is followed only from glibc 2.35 on", 0);
    }
    return REAL(dlmopen);
}

/* REAL would call the hook itself. */
static __typeof__(&dlsym) real_dlsym(void)
{
    static __typeof__(&dlsym) _Atomic real;

    if (UNLIKELY(!real)) {
        __typeof__(&dlsym) libcs = dlvsym(RTLD_NEXT, "dlsym", LIBC_FIRST_VERSION);
        real = libcs(RTLD_NEXT, "dlsym");
    }
    return real;
}

/* The trampoline jumps here, so this has dlsym's caller. */
static void *look_up_hook(void *handle, const char *name)
{
    return import_hook_bind(import_hook_named(name), real_dlsym()(handle, name),
                            module_at(__builtin_return_address(0)));
}

/* Whether we find the same function as the caller would. */
static bool may_look_up(void *handle, const char *name, uint64_t caller)
{
    if (handle != RTLD_DEFAULT)
        return handle != RTLD_NEXT;
    return is_in_first_namespace(module_at((const void *)caller)) &&
           !module_export(module_at(__ehdr_start), name) && definitions_elsewhere(name) == 1 &&
           real_dlsym()(RTLD_DEFAULT, name);
}

LOADER_TRAMPOLINE(dlsym, before_dlsym)
(void *handle, const char *name, void *unused, uint64_t caller)
{
    (void)unused;
    ensure_relocated();
    if (is_in_runtime(caller))
        return real_dlsym();
    /* With RTLD_NEXT, a wrapper of dlopen may be about to start the load that is pending. */
    if (handle != RTLD_NEXT && (pending.file_name || has_put_off || has_namespaces))
        catch_up();
    return import_hook_named(name) && may_look_up(handle, name, caller) ? look_up_hook
                                                                        : real_dlsym();
}

/* A namespace may load more by itself. Its dlsym keeps the message for its own dlerror. */
INTERNAL thunk_handler dlsym_in_namespace;
__asm__(HIDDEN_ASSEMBLY_FUNCTION(dlsym_in_namespace,
                                 LOADER_TRAMPOLINE_CODE(before_dlsym_in_namespace)));

static __attribute__((used)) void *before_dlsym_in_namespace(uintptr_t a, uintptr_t b, uintptr_t c,
                                                             uintptr_t d, uintptr_t e,
                                                             const struct thunk *thunk)
{
    (void)a, (void)b, (void)c, (void)d, (void)e;
    catch_up();
    return thunk->real;
}

IMPORT_HOOK(dlsym, dlsym_in_namespace, NULL, is_called_in_other_namespace);
