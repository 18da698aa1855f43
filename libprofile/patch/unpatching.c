#include "libprofile/patch/unpatching.h"

#include "libprofile/patch/code_lock.h"
#include "libprofile/patch/patched_module.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"

struct attempt {
    struct patched_module *module;
    const struct action_table *table;
    uint64_t function;
};

/* Otherwise a function that cannot be restored would pay for an attempt again and again. */
static void give_up(void *argument)
{
    const struct attempt *attempt = argument;

    attempt->module->stays_patched = true;
    process_add_diagnostic("muted functions stayed patched: their code may no longer be changed",
                           0);
}

static void undo(void *argument)
{
    const struct attempt *attempt = argument;

    if (!code_lock_try())
        return;
    patched_module_undo(attempt->module, attempt->table);
    const bool has_failed = patched_module_has(attempt->module, attempt->function);
    code_lock_release();
    if (has_failed)
        give_up(argument);
}

/* The manager may be busy, so it is asked before signals are blocked and the lock is taken. */
uint64_t unpatching_try(const struct action_table *table, uint64_t function)
{
    const int area = stub_area_of_module_at(function);

    if (area < 0 || patched_modules[area].stays_patched ||
        !patched_module_has(&patched_modules[area], function))
        return 0;
    struct attempt attempt = {&patched_modules[area], table, function};
    const struct patch_request request = {attempt.module->loaded.start, process_thread_to_patch()};
    const uint64_t began = ticks_after_now();

    if (process_request(REQUEST_PATCH_PERMIT, &request, sizeof request, NULL, 0) == 0)
        side_stack_run(undo, &attempt);
    else
        side_stack_run(give_up, &attempt);
    return began;
}
