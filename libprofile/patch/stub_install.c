#include "libprofile/patch/stub_install.h"

#include <errno.h>

#include "libprofile/patch/code_lock.h"
#include "libprofile/patch/patched_module.h"
#include "libprofile/patch/plan_loading.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/side_stack.h"

struct installation {
    const struct loaded_module *module;
    const void *const *hooks;
    const struct action_table *actions;
    struct plan_grant grant;
    struct patch_result result;
};

static void free_area(int index)
{
    const struct stub_area *area = stub_area(index);
    const uint64_t start = area->stubs.start, end = area->stubs.end;

    debugger_remove(&patched_modules[index].debugger);
    if (stub_area_remove(index))
        KERNEL(munmap, start, end - start);
}

/* A module that is being patched takes the place of any that has not been seen to go. */
static void free_areas_within(const struct loaded_module *module)
{
    for (int index = 0; index < (int)stub_area_count; index++)
        if (stub_area(index)->module.end > module->start &&
            stub_area(index)->module.start < module->end)
            free_area(index);
}

static enum patch_outcome apply(struct installation *installation, struct loaded_plan plan,
                                int index)
{
    const struct loaded_module *module = installation->module;
    struct patched_module *patched = &patched_modules[index];

    *patched = (struct patched_module){plan.header, *module};
    stub_area_add(index, (uint64_t)plan.header, (uint64_t)plan.header + plan.size, module->start,
                  module->end);
    debugger_add(&patched->debugger, plan.header, plan.header->frame_index);
    const struct patch_totals totals = patched_module_apply(patched, installation->actions);
    installation->result.altered_functions = totals.altered;
    installation->result.has_detours =
        totals.detours > 0 && totals.altered_detours == 0 && !totals.edit.error;
    if (totals.edit.has_changed)
        installation->result.stubs = (uint64_t)plan.header;
    else
        free_area(index);
    if (!totals.edit.error)
        return PATCH_DONE;
    return totals.edit.error == -ENOMEM ? PATCH_NO_ROOM : PATCH_FORBIDDEN;
}

static enum patch_outcome install_under_lock(struct installation *installation)
{
    free_areas_within(installation->module);
    const int index = stub_area_vacancy();
    if (index < 0)
        return PATCH_NO_ROOM;
    const struct loaded_plan plan =
        plan_load(&installation->grant, installation->module->bias, installation->hooks);
    return plan.header ? apply(installation, plan, index) : plan.outcome;
}

static void install(void *argument)
{
    struct installation *installation = argument;

    if (!code_lock_take())
        return;
    installation->result.outcome = install_under_lock(installation);
    code_lock_release();
}

/* Planning may take seconds, so the program's signals are not blocked for it. */
bool stubs_install(const struct loaded_module *module, bool is_for_runtime,
                   const void *const hooks[STUB_HOOKS])
{
    const struct patch_request request = {module->start, process_thread_to_patch(), is_for_runtime};
    struct installation installation = {module, hooks,
                                        .result = {module->start, .outcome = PATCH_NO_ROOM}};

    if (process_request(REQUEST_PATCH_PLAN, &request, sizeof request, &installation.grant,
                        sizeof installation.grant) != sizeof installation.grant)
        return false;
    const struct buffer_writer *writer = writer_prepare();
    if (writer && writer->filter.is_in_force)
        installation.actions = writer->filter.table;
    side_stack_run(install, &installation);
    process_request(REQUEST_PATCH_RESULT, &installation.result, sizeof installation.result, NULL,
                    0);
    return installation.result.has_detours;
}

static void free_module(void *argument)
{
    if (!code_lock_take())
        return;
    const int index = stub_area_of_module_at(*(const uint64_t *)argument);
    if (index >= 0)
        free_area(index);
    code_lock_release();
}

void stubs_free(uint64_t module_start)
{
    if (stub_area_of_module_at(module_start) >= 0)
        side_stack_run(free_module, &module_start);
}
