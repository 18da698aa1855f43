#include "instrument/heap/detours.h"

#include "instrument/arch/stub_hooks.h"
#include "instrument/heap/allocator.h"
#include "instrument/heap/entry_points.h"
#include "instrument/heap/heap.h"
#include "protocol/patch_plan.h"

static bool returns_nothing(const struct allocator_function *function)
{
    return function->action == ALLOCATOR_FREES || function->action == ALLOCATOR_DELETES ||
           function->action == ALLOCATOR_DESTROYS_HEAP;
}

/* Returns a block of the private heap if the allocation is the runtime's, and otherwise NULL. */
static void *own_block(uint64_t function, const uintptr_t *arguments)
{
    if (function == FUNCTION_ID_malloc)
        return own_heap_allocate(arguments[0]);
    if (function == FUNCTION_ID_calloc)
        return own_heap_allocate(array_bytes(arguments[0], arguments[1]));
    return function == FUNCTION_ID_realloc && !arguments[0] ? own_heap_allocate(arguments[1])
                                                            : NULL;
}

static uintptr_t make_call(uint64_t function, const struct allocator_call *call)
{
    void *block = UNLIKELY(own_heap_is_in_use) ? own_block(function, call->arguments) : NULL;

    return block ? (uintptr_t)block : allocator_call_make(call);
}

/* The loader frees with the executable's functions what it has allocated for us. */
static uintptr_t route_call(uint64_t function, struct allocator_call *call)
{
    uintptr_t *arguments = call->arguments;
    const void *old = (const void *)arguments[0];

    if (UNLIKELY(!allocator_has_detours))
        return call->real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    if (LIKELY(call->function->block != 1 || !own_heap_holds(old)))
        return make_call(function, call);
    if (function != FUNCTION_ID_realloc)
        return 0;
    arguments[0] = 0;
    return (uintptr_t)own_heap_copy((void *)make_call(function, call), arguments[1], old);
}

static __attribute__((used)) void on_detour(const struct plan_detour *detour,
                                            const uintptr_t *arguments, uintptr_t *result,
                                            uint64_t return_address, uint64_t stack_pointer,
                                            uint64_t frame_pointer)
{
    struct allocator_call call = {
        &allocator_functions[detour->function],
        (thunk_function *)detour->original,
        {arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]},
        {return_address, stack_pointer, frame_pointer}};
    const uintptr_t returned = route_call(detour->function, &call);

    if (!returns_nothing(call.function))
        *result = returned;
}

__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_detour_hook, STUB_DETOUR_HOOK_CODE(on_detour)));
