#include "libprofile/patch/unpatching.h"

#include "libprofile/patch/code_lock.h"
#include "libprofile/patch/patched_module.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"

struct attempt {
    int area;
    const struct action_table *table;
    uint64_t function;
    uint64_t began; /* the result */
};

static bool is_permitted(int area)
{
    const struct patch_request request = {stub_area(area)->module.start, (uint32_t)KERNEL(gettid)};

    return process_request(REQUEST_PATCH_PERMIT, &request, sizeof request, NULL, 0) == 0;
}

/* Without giving up, a function that cannot be restored would pay for an attempt again and again.
 */
static void undo(struct attempt *attempt)
{
    struct patched_module *module = &patched_modules[attempt->area];

    attempt->began = ticks_after_now();
    if (is_permitted(attempt->area))
        patched_module_undo(module, attempt->table);
    if (!patched_module_has(module, attempt->function))
        return;
    module->stays_patched = true;
    process_add_diagnostic("muted functions stayed patched: their code may no longer be changed",
                           0);
}

static void undo_if_patched(void *argument)
{
    struct attempt *attempt = argument;

    if (!code_lock_try())
        return;
    if (patched_module_has(&patched_modules[attempt->area], attempt->function))
        undo(attempt);
    code_lock_release();
}

uint64_t unpatching_try(const struct action_table *table, uint64_t function)
{
    struct attempt attempt = {stub_area_of_module_at(function), table, function};

    if (attempt.area >= 0 && !patched_modules[attempt.area].stays_patched)
        side_stack_run(undo_if_patched, &attempt);
    return attempt.began;
}
