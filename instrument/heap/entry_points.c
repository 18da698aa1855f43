#include "instrument/heap/entry_points.h"

#include <string.h>

#include "instrument/heap/allocator.h"
#include "instrument/heap/heap.h"
#include "instrument/heap/heap_sampler.h"
#include "instrument/imports/import_hooks.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/side_stack.h"

enum { MAX_HEADER_BYTES = 4096 };

/* The program's operator new has returned an address within a block of malloc's. That block is the
 * one that is followed, and its operator delete is left to call free. */
static atomic_bool operators_add_header;

/* The program may have mimalloc align an offset within a block, so that the block may start
 * anywhere. */
static atomic_bool aligns_offsets;

static uintptr_t argument(const struct allocator_call *call, unsigned position)
{
    return call->arguments[position - 1];
}

static size_t size_of(const struct allocator_call *call)
{
    const struct allocator_function *function = call->function;

    return array_bytes(function->count ? argument(call, function->count) : 1,
                       argument(call, function->size));
}

/* The function may call our malloc, which must not count the same bytes towards the next sample. */
static ALWAYS_INLINE uintptr_t call_real(const struct allocator_call *call)
{
    const uintptr_t *arguments = call->arguments;
    const size_t until_sample = bytes_until_sample;
    const uintptr_t result =
        call->real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);

    if (guard_is_held)
        bytes_until_sample = until_sample;
    return result;
}

static uintptr_t allocate(const struct allocator_call *call)
{
    const struct allocator_function *function = call->function;
    const uintptr_t result = call_real(call);

    if (function->action == ALLOCATOR_ALLOCATES)
        heap_record_allocation((void *)result, size_of(call), &call->caller);
    else if (function->action == ALLOCATOR_COPIES_TEXT && result)
        heap_record_allocation((void *)result, strlen((char *)result) + 1, &call->caller);
    else if (function->action == ALLOCATOR_ALLOCATES_INTO && (int)result == 0)
        heap_record_allocation(*(void **)argument(call, function->block), size_of(call),
                               &call->caller);
    return result;
}

/* Returns the block that a resizing function has left, or NULL if it has failed. */
static void *resized_block(const struct allocator_call *call, uintptr_t result)
{
    const uintptr_t block = argument(call, call->function->block);

    if (call->function->action == ALLOCATOR_MOVES_INTO)
        return block && (int)result == 0 ? *(void **)block : NULL;
    if (call->function->action == ALLOCATOR_EXPANDS_TO)
        return result >= size_of(call) ? (void *)block : NULL;
    return (void *)result;
}

static uintptr_t resize(const struct allocator_call *call)
{
    const enum allocator_action action = call->function->action;
    void *old = (void *)argument(call, call->function->block);

    if (action == ALLOCATOR_MOVES_INTO && old)
        old = *(void **)old;
    const bool was_known = heap_record_move(old);
    const uintptr_t result = call_real(call);
    const void *block = resized_block(call, result);

    /* For a size of 0, NULL means that the block was freed. */
    if (was_known && !block && action != ALLOCATOR_MOVES_OR_FREES &&
        !(action == ALLOCATOR_MOVES && size_of(call) == 0))
        heap_record_failed_move(old);
    heap_record_allocation(block, size_of(call), &call->caller);
    return result;
}

/* No guard is held across it, and it may be built on a function that is hooked too. */
static uintptr_t allocate_new(const struct allocator_call *call)
{
    heap_latest_block = NULL;
    const uintptr_t block = call_real(call), inner = (uintptr_t)heap_latest_block;

    if (block == inner || !block)
        return block;
    if (inner && block - inner <= MAX_HEADER_BYTES && call->function->is_common) {
        operators_add_header = true;
    } else if (guard_enter()) {
        heap_record_allocation((void *)block, size_of(call), &call->caller);
        guard_leave();
    }
    return block;
}

/* An aligned allocation lies further in than the block's start. The manager ignores the addresses
 * at which it knows of none. */
static bool record_visited(const void *heap, const void *area, void *block, size_t size,
                           void *unused)
{
    (void)heap, (void)area, (void)unused;
    for (uintptr_t address = (uintptr_t)block; block && address - (uintptr_t)block < size;
         address += address & -address)
        heap_record_free((void *)address);
    return true;
}

/* The visit takes 8 KiB of stack. */
static void free_blocks_of_heap(void *argument)
{
    const struct allocator_call *call = argument;
    const struct link_map *module = module_at(call->real);
    bool (*visit)(uintptr_t, bool, __typeof__(&record_visited), void *) =
        module ? module_export(module, "mi_heap_visit_blocks") : NULL;

    if (visit && call->arguments[0])
        visit(call->arguments[0], true, record_visited, NULL);
    if (!visit || aligns_offsets)
        process_add_diagnostic(
            DIAGNOSTIC_MISSED_FREES "mi_heap_destroy freed blocks that it could not list", 0);
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_suffix(const char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);

    return length >= suffix_length &&
           memcmp(text + length - suffix_length, suffix, suffix_length) == 0;
}

static void check_control(void *name)
{
    if (has_prefix(name, "arena.") && (has_suffix(name, ".reset") || has_suffix(name, ".destroy")))
        process_add_diagnostic(DIAGNOSTIC_MISSED_FREES "jemalloc was asked to free a whole arena",
                               0);
}

static uintptr_t record_call(const struct allocator_call *call)
{
    switch (call->function->action) {
    case ALLOCATOR_ALLOCATES:
    case ALLOCATOR_ALLOCATES_INTO:
    case ALLOCATOR_COPIES_TEXT:
        return allocate(call);
    case ALLOCATOR_FREES:
    case ALLOCATOR_DELETES:
        heap_record_free((void *)argument(call, call->function->block));
        return call_real(call);
    case ALLOCATOR_DESTROYS_HEAP:
        if (writer_for(CATEGORY_HEAP))
            side_stack_run(free_blocks_of_heap, (void *)call);
        return call_real(call);
    case ALLOCATOR_CONTROLS:
        if (call->arguments[0] && *(const char *)call->arguments[0] == 'a' &&
            writer_for(CATEGORY_HEAP))
            side_stack_run(check_control, (void *)call->arguments[0]);
        return call_real(call);
    default:
        return resize(call);
    }
}

uintptr_t allocator_call_make(const struct allocator_call *call)
{
    const enum allocator_action action = call->function->action;

    if (action == ALLOCATOR_NEW)
        return allocate_new(call);
    if ((action == ALLOCATOR_DELETES && operators_add_header) || !guard_enter())
        return call_real(call);
    const uintptr_t result = record_call(call);
    guard_leave();
    return result;
}

static uintptr_t on_imported_call(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                  const struct thunk *thunk)
{
    return allocator_call_make(
        &(struct allocator_call){thunk->details[0], thunk->real, {a, b, c, d, e}, *THIS_CALLER()});
}

/* Other libraries use the prefixes "mi_" and "tc_" too, for functions that take anything. */
static bool is_allocator(const struct link_map *definer, const struct allocator_function *function)
{
    if (function->is_common)
        return module_export(definer, "malloc");
    if (has_prefix(function->name, "mi_"))
        return module_export(definer, "mi_version");
    return !has_prefix(function->name, "tc_") || module_export(definer, "tc_version");
}

/* The library behind our malloc makes its calls within our hooks, which have dealt with them. The
 * executable's functions are patched, or else not followed at all. */
static bool applies(const struct import_hook *hook, const struct link_map *caller,
                    const struct link_map *definer)
{
    if (definer == _r_debug.r_map || (caller && allocator_defines(caller->l_ld)) ||
        !is_allocator(definer, hook->detail))
        return false;
    if (caller != definer && has_suffix(hook->name, "_aligned_at"))
        aligns_offsets = true;
    return true;
}

#define HOOK(name, ...)                                                                            \
    IMPORT_HOOK(name, on_imported_call, &allocator_functions[FUNCTION_ID_##name], applies);

ALLOCATOR_FUNCTIONS(HOOK)
