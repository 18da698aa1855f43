/* Unwinding. gcc calls the exit hook of each function that an exception leaves; clang does not, and
 * neither does C without -fexceptions.
 *
 * Wherever unwinding lands, to run destructors or to catch, the calls with a lower stack pointer
 * are over. Those with the same one were inlined there (see inlined_calls.h).
 *
 * A C++ runtime that is linked in statically bypasses the hooks for the landing. But its unwinder
 * must still ask libc for unwind tables, and that starts the checks of entry_checks.h. */
#include <dlfcn.h>
#include <unwind.h>

#include "base/hash.h"
#include "instrument/calls/entry_checks.h"
#include "instrument/calls/inlined_calls.h"
#include "instrument/stacks/stub_lookup.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/skipped_calls.h"
#include "libprofile/sys/dynamic_symbols.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/stub_areas.h"

EXPORT void *__cxa_begin_catch(void *exception);

static void end_unwound_calls(uint64_t site, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    const struct shadow_frame *shadow = writer->buffer->shadow;
    uint32_t depth = shadow_depth_above(writer->buffer, stack_pointer);
    const uint32_t outside = shadow_depth_above(writer->buffer, stack_pointer + 1);

    if (outside < depth && depth <= SHADOW_FRAMES)
        depth = outside + inlined_calls_alive(site, false, &shadow[outside], depth - outside);
    shadow_unwind_to(writer, depth);
}

/* Whether the module's calls of the function reach our hook. An executable's never do, even if it
 * exports its copy, nor do those in a namespace of dlmopen's. */
static bool shares_its_copy(const struct link_map *module, const char *function)
{
    return module->l_prev && dynamic_symbol_find(dynamic_section_of(module), function) &&
           is_in_first_namespace(module);
}

static bool has_private_catch(const struct link_map *module)
{
    return !shares_its_copy(module, "__cxa_begin_catch");
}

/* Such a module lands through its own unwinder, even if another one is searching. */
static bool has_private_unwinder(const struct link_map *module)
{
    const struct dynamic_section section = dynamic_section_of(module);

    return (dynamic_symbol_is_imported(section, "_dl_find_object") ||
            dynamic_symbol_is_imported(section, "dl_iterate_phdr")) &&
           !shares_its_copy(module, "_Unwind_SetIP");
}

enum { VERDICT_BITS = 8 };

/* Each verdict is a hash of a module, and in its lowest bit what `test` said of it. */
struct module_test {
    bool (*test)(const struct link_map *module);
    _Atomic uint64_t verdicts[1 << VERDICT_BITS];
};

static struct module_test private_catch = {has_private_catch},
                          private_unwinder = {has_private_unwinder};

static bool passes(struct module_test *test, const struct dl_find_object *module)
{
    const uint64_t hash =
        hash_mix(hash_mix((uint64_t)module->dlfo_eh_frame) + (uint64_t)module->dlfo_map_end) << 1;
    _Atomic uint64_t *entry = &test->verdicts[hash >> (64 - VERDICT_BITS)];
    uint64_t verdict = *entry;

    if ((verdict ^ hash) > 1)
        *entry = verdict = hash | (module->dlfo_link_map && test->test(module->dlfo_link_map));
    return verdict & 1;
}

/* Starts the checks if the module that contains the address passes the test. */
static void start_checks_if(struct module_test *test, const void *address)
{
    struct buffer_writer *writer = this_writer;
    struct dl_find_object module;

    if (is_in_runtime((uint64_t)address) || !writer->buffer || shadow_depth(writer->buffer) == 0 ||
        !guard_enter())
        return;
    if (find_object((uint64_t)address, &module) && passes(test, &module))
        entry_checks_start(writer);
    guard_leave();
}

/* Every language's personality routine calls this when it has chosen where to land. */
EXPORT void _Unwind_SetIP(struct _Unwind_Context *context, uintptr_t landing_pad)
{
    const void *caller = __builtin_return_address(0);

    end_unwound_calls(landing_pad + 1,
                      LATE_BESIDE(_Unwind_GetCFA, "_Unwind_SetGR", caller)(context));
    start_checks_if(&private_catch, caller);
    LATE_BESIDE(_Unwind_SetIP, "_Unwind_SetGR", caller)(context, landing_pad);
}

void *__cxa_begin_catch(void *exception)
{
    const void *caller = __builtin_return_address(0);

    end_unwound_calls((uint64_t)caller, CALLER_STACK_POINTER());
    return LATE(__cxa_begin_catch, caller)(exception);
}

EXPORT int _dl_find_object(void *address, struct dl_find_object *found)
{
    ensure_relocated();
    start_checks_if(&private_unwinder, address);
    if (process_is_patched() && stub_lookup_object((uint64_t)address, found))
        return 0;
    return find_object((uint64_t)address, found) ? 0 : -1;
}

/* This is how LLVM's unwinder searches, and one of gcc's that was built before glibc 2.35. */
DECLARE_REAL(dl_iterate_phdr);

EXPORT int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    ensure_relocated();
    start_checks_if(&private_unwinder, __builtin_return_address(0));
    const int result = process_is_patched() ? stub_lookup_by_callback(callback, argument) : 0;
    return result ? result : REAL(dl_iterate_phdr)(callback, argument);
}
