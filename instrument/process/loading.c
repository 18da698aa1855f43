/* Start-up, and libraries that come and go.
 *
 * dlopen cannot be wrapped, because glibc searches the RUNPATH of whoever called it. But the _init
 * of each module calls __gmon_start__, if anyone defines it, before the module's constructors. That
 * tells us of every library as it loads, and lets us start before the first constructor. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "instrument/calls/probe_cost.h"
#include "instrument/heap/allocator.h"
#include "instrument/heap/mmap.h"
#include "instrument/heap/new_delete.h"
#include "instrument/imports/import_hooks.h"
#include "instrument/process/loader_calls.h"
#include "instrument/process/new_modules.h"
#include "libprofile/annotate/annotations.h"
#include "libprofile/patch/hook_removal.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/modules.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/unwind/unwind_rules.h"

EXPORT void __gmon_start__(void);

DECLARE_REAL(dlclose);

static void start_unwinder(void)
{
    if ((process_is_traced() || process_is_detached()) && !unwind_rules_start())
        process_add_diagnostic(
            "stacks outside instrumented code have one frame: libunwind did not load", 0);
}

/* Whatever libc allocates for this stays out of the program's heap, and what it calls stays out of
 * the trace. */
static void start_once(void)
{
    static atomic_bool started;

    if (!environ || atomic_exchange(&started, true))
        return;
    const int saved_errno = errno;
    own_heap_is_in_use = true;
    stubs_paused_below = CALLER_STACK_POINTER();
    process_start();
    if (process_is_traced() || process_is_detached())
        import_hooks_start();
    new_modules_patch_first();
    /* If the program has its own malloc, the loader would call that instead of the private heap. */
    if (allocator_check_place() != ALLOCATOR_IN_PROGRAM) {
        new_delete_start();
        start_unwinder();
    }
    mmap_hooks_start();
    stubs_paused_below = 0;
    own_heap_is_in_use = false;
    errno = saved_errno;
}

/* `caller` is an address in the module whose _init is running, or 0. */
static void before_constructors(uint64_t caller)
{
    probe_cost_start();
    start_once();
    modules_publish_changes();
    new_modules_patch(caller, own_heap_is_in_use);
    loader_calls_catch_up();
    /* This puts the first thread in the trace even if it never runs a hook. */
    writer_prepare();
}

static __attribute__((constructor)) void before_own_constructors(void)
{
    before_constructors(0);
}

/* The loader calls this as the last of the library's relocations. The resolvers of other modules
 * may run hooks after that, but before the thread-local variables have their first values. */
static __attribute__((used)) void (*after_relocation(void))(uint64_t)
{
    writer_pool_unbind();
    annotations_enable();
    runtime_is_relocated = true;
    return before_constructors;
}

INTERNAL void module_is_starting(uint64_t caller) __attribute__((ifunc("after_relocation")));

void __gmon_start__(void)
{
    module_is_starting((uint64_t)__builtin_return_address(0));
}

EXPORT int dlclose(void *handle)
{
    /* The module may have been loaded without our seeing it, and its calls may not be decoded
     * yet. */
    modules_publish_changes();
    int result = REAL(dlclose)(handle);

    hook_removal_forget();
    late_bindings_forget();
    thunks_forget_unloaded();
    modules_publish_changes();
    return result;
}
