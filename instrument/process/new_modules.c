#include "instrument/process/new_modules.h"

#include <string.h>

#include "instrument/calls/filtered_calls.h"
#include "instrument/calls/stub_hooks.h"
#include "instrument/heap/allocator.h"
#include "instrument/heap/detours.h"
#include "instrument/values/value_hooks.h"
#include "libprofile/arch/libc.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/patch/stub_install.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "protocol/unwind/eh_frame.h"

static const void *hooks[STUB_HOOKS];

static bool has_unwind_table(const struct loaded_module *module, uint64_t function)
{
    const struct eh_frame_header *header = module_contents(module, PT_GNU_EH_FRAME);

    return header && eh_frame_has_index(header) && is_start_of_entry(header, function);
}

/* Such a module is patched, at the latest, when its _init calls us. So if it has not been, its
 * constructors have not run, and its dlopen has not returned. A function that was linked in as the
 * module's _init would not call us; unlike the start-up files' own, it has an unwind table. */
static bool announces_itself(const struct loaded_module *module)
{
    const struct dynamic_section section = {module_contents(module, PT_DYNAMIC), module->bias};
    const Elf64_Dyn *init = section.entries ? dynamic_entry(section, DT_INIT) : NULL;

    return init && dynamic_symbol_is_imported(section, "__gmon_start__") &&
           !has_unwind_table(module, module->bias + init->d_un.d_ptr);
}

/* A module of dlmopen's has run its constructors. But the program's threads cannot be in it before
 * a dlsym has returned, and that waits for us. */
static bool is_idle(const struct loaded_module *module)
{
    if (module->is_in_other_namespace)
        return !namespace_may_have_threads(module->start);
    return libc_is_single_threaded() || announces_itself(module);
}

/* A thread that is there before the first constructor may be running anything. */
void new_modules_patch_first(void)
{
    if (!process_may_be_patched())
        return;
    memcpy(hooks, STUB_HOOK_ADDRESSES, sizeof hooks);
    hooks[STUB_HOOK_DETOUR] = stub_detour_hook;
    hooks[STUB_HOOK_ARGUMENTS] = stub_arguments_hook;
    hooks[STUB_HOOK_RESULT] = stub_result_hook;
    modules_on_unload(stubs_free);
    for (struct loaded_module module; modules_take_new(&module);)
        if (libc_is_single_threaded())
            allocator_has_detours |= stubs_install(&module, false, hooks);
}

/* If the caller is new, this thread is in dlopen, and no other thread can load or unload. */
void new_modules_patch(uint64_t caller, bool is_for_runtime)
{
    struct loaded_module module;

    if (!process_may_be_patched() || !modules_take_starting(caller, &module))
        return;
    const uint64_t began = ticks_after_now();
    stubs_install(&module, is_for_runtime, hooks);
    while (modules_take_new(&module))
        if (is_idle(&module))
            stubs_install(&module, is_for_runtime, hooks);
    record_stall(began);
}

void new_modules_patch_namespaces(void)
{
    if (!process_may_be_patched())
        return;
    for (struct loaded_module module; modules_take_from_other_namespace(&module);) {
        const uint64_t began = ticks_after_now();
        if (is_idle(&module))
            stubs_install(&module, false, hooks);
        record_stall(began);
    }
}
