/* C++'s operators. The standard libraries build theirs on malloc and free, where we see them
 * anyway; jemalloc and its like have their own, which are recorded here. No guard is held across a
 * real operator new: it may run the program's handler, or throw. */
#include "instrument/heap/new_delete.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "instrument/heap/allocator.h"
#include "instrument/heap/heap.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/real.h"

enum route {
    ROUTE_UNKNOWN,
    ROUTE_PASS_ON,
    ROUTE_RECORD,
    ROUTE_EMULATE, /* there is no C++ runtime in the global scope, only in some plug-in's */
};

struct operator_hook {
    struct real_function real;
    _Atomic enum route route;
};

extern INTERNAL struct operator_hook __start_fxtprof_operators[], __stop_fxtprof_operators[];

/* Every form takes at most three words, and ignores any more. */
typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

static enum route route_of(struct operator_hook *hook)
{
    if (UNLIKELY(hook->route == ROUTE_UNKNOWN)) {
        const void *real = real_look_up(&hook->real);
        hook->route = !real                     ? ROUTE_EMULATE
                      : allocator_defines(real) ? ROUTE_RECORD
                                                : ROUTE_PASS_ON;
    }
    return hook->route;
}

void new_delete_start(void)
{
    for (struct operator_hook *hook = __start_fxtprof_operators; hook < __stop_fxtprof_operators;
         hook++)
        route_of(hook);
}

static ALWAYS_INLINE operator_function *real_of(const struct operator_hook *hook)
{
    return (operator_function *)atomic_load_explicit(&hook->real.address, memory_order_relaxed);
}

/* The operator that the caller would have been bound to without us. */
static operator_function *callers_operator(const char *name, const void *caller)
{
    Dl_info found;
    void *module = dladdr(caller, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (!module)
        return NULL;
    operator_function *function = (operator_function *)dlsym(module, name);
    dlclose(module);
    return function;
}

/* The hooks jump here, so this has their caller. */
static NOINLINE void *allocate(size_t size, uintptr_t second, uintptr_t third,
                               struct operator_hook *hook, bool is_aligned)
{
    const enum route route = route_of(hook);
    operator_function *real = real_of(hook);
    void *block;

    if (route == ROUTE_EMULATE) {
        block = is_aligned ? aligned_alloc(second, size) : malloc(size);
        /* Only a failure needs the C++ runtime, for its handler and its exception. */
        if (block || !(real = callers_operator(hook->real.name, __builtin_return_address(0))))
            return block;
    }
    heap_latest_block = NULL;
    block = real(size, second, third);
    if (route == ROUTE_RECORD && block != heap_latest_block && guard_enter()) {
        heap_record_allocation(block, size, THIS_CALLER());
        guard_leave();
    }
    return block;
}

static NOINLINE void *release(uintptr_t block, uintptr_t second, uintptr_t third,
                              struct operator_hook *hook)
{
    const enum route route = route_of(hook);
    const bool entered = route == ROUTE_RECORD && guard_enter();

    if (entered)
        heap_record_free((void *)block);
    if (route == ROUTE_EMULATE)
        free((void *)block);
    else
        real_of(hook)(block, second, third);
    if (entered)
        guard_leave();
    return NULL;
}

#define HOOK(name)                                                                                 \
    static struct operator_hook hook_##name __attribute__((                                        \
        used, section("fxtprof_operators"), aligned(sizeof(void *)))) = {{NULL, #name}}

#define OPERATOR_NEW(name, is_aligned)                                                             \
    HOOK(name);                                                                                    \
    EXPORT operator_function name;                                                                 \
    void *name(uintptr_t size, uintptr_t second, uintptr_t third)                                  \
    {                                                                                              \
        if (hook_##name.route == ROUTE_PASS_ON)                                                    \
            return real_of(&hook_##name)(size, second, third);                                     \
        return allocate(size, second, third, &hook_##name, is_aligned);                            \
    }

#define OPERATOR_DELETE(name)                                                                      \
    HOOK(name);                                                                                    \
    EXPORT operator_function name;                                                                 \
    void *name(uintptr_t block, uintptr_t second, uintptr_t third)                                 \
    {                                                                                              \
        if (hook_##name.route == ROUTE_PASS_ON)                                                    \
            return real_of(&hook_##name)(block, second, third);                                    \
        return release(block, second, third, &hook_##name);                                        \
    }

/* Each for an object and for an array. */
#define NEW(parameters, is_aligned)                                                                \
    OPERATOR_NEW(_Znwm##parameters, is_aligned) OPERATOR_NEW(_Znam##parameters, is_aligned)
#define DELETE(parameters) OPERATOR_DELETE(_ZdlPv##parameters) OPERATOR_DELETE(_ZdaPv##parameters)

NEW(, false)
NEW(RKSt9nothrow_t, false)
NEW(St11align_val_t, true)
NEW(St11align_val_tRKSt9nothrow_t, true)

DELETE()
DELETE(m)
DELETE(RKSt9nothrow_t)
DELETE(St11align_val_t)
DELETE(mSt11align_val_t)
DELETE(St11align_val_tRKSt9nothrow_t)
