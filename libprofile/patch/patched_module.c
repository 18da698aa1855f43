#include "libprofile/patch/patched_module.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

struct patched_module patched_modules[MAX_STUB_AREAS];

enum direction { APPLY, UNDO };

#define FOR_EACH_FUNCTION(each, plan)                                                              \
    for (const struct plan_function *each = table_of(plan, (plan)->functions),                     \
                                    *each##_end = each + (plan)->functions.count;                  \
         each < each##_end; each++)

#define FOR_EACH_PATCH(each, plan, function)                                                       \
    for (const struct plan_patch *each = first_patch(plan, function),                              \
                                 *each##_end = each + (function)->patch_count;                     \
         each < each##_end; each++)

static const void *table_of(const struct plan_header *plan, struct plan_table table)
{
    return (const char *)plan + table.offset;
}

static const struct plan_patch *first_patch(const struct plan_header *plan,
                                            const struct plan_function *function)
{
    return (const struct plan_patch *)table_of(plan, plan->patches) + function->first_patch;
}

static bool code_is(const struct patched_module *module, const struct plan_patch *patch,
                    const uint8_t *bytes)
{
    return memcmp((const void *)(module->bias + patch->address), bytes, patch->size) == 0;
}

static bool is_patched(const struct patched_module *module, const struct plan_function *function)
{
    FOR_EACH_PATCH (patch, module->plan, function)
        if (!patch->is_permanent)
            return code_is(module, patch, patch->replacement);
    return false;
}

bool patched_module_has(const struct patched_module *module, uint64_t function)
{
    const struct plan_function *all = table_of(module->plan, module->plan->functions);
    uint32_t low = 0;

    for (uint32_t high = module->plan->functions.count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(module->bias + all[middle].address <= function ? &low : &high) = middle;
    }
    return module->bias + all[low].address == function && is_patched(module, &all[low]);
}

static bool may_change(const struct patched_module *module, const struct code_edit *edit,
                       const struct plan_function *function, enum direction direction)
{
    const struct code_range together = function->interdependent;

    FOR_EACH_PATCH (patch, module->plan, function) {
        const uint64_t start = module->bias + patch->address;
        if (!code_edit_may_change(edit, start, start + patch->size) ||
            !code_is(module, patch, direction == APPLY ? patch->original : patch->replacement))
            return false;
    }
    return !together.end ||
           code_edit_may_change(edit, module->bias + together.start, module->bias + together.end);
}

/* When patches are applied, no thread runs them yet. But if a later run of pages is refused, what
 * has changed must still be whole. */
static void change(const struct patched_module *module, const struct code_edit *edit,
                   const struct plan_function *function, enum direction direction)
{
    const struct code_range together = function->interdependent;

    if (together.end)
        code_edit_open(edit, module->bias + together.start, module->bias + together.end);
    FOR_EACH_PATCH (patch, module->plan, function) {
        const uint64_t start = module->bias + patch->address;
        if (direction == APPLY || !patch->is_permanent)
            memcpy(code_edit_open(edit, start, start + patch->size),
                   direction == APPLY ? patch->replacement : patch->original, patch->size);
    }
}

static bool is_due(const struct patched_module *module, const struct action_table *actions,
                   const struct plan_function *function, enum direction direction)
{
    const bool is_hidden =
        actions && action_of(actions, module->bias + function->address) & ACTION_PERMANENT;

    return direction == APPLY ? !is_hidden : is_hidden && is_patched(module, function);
}

static void change_segment(struct patched_module *module, const struct action_table *actions,
                           struct code_segment segment, enum direction direction,
                           struct patch_totals *totals)
{
    struct code_edit edit;
    long runs = -ENOMEM;

    if (code_edit_begin(&edit, &module->file, segment)) {
        FOR_EACH_FUNCTION (function, module->plan) {
            const uint64_t address = module->bias + function->address;
            if (address < segment.start || address >= segment.end ||
                !is_due(module, actions, function, direction))
                continue;
            if (may_change(module, &edit, function, direction))
                change(module, &edit, function, direction);
            else
                totals->altered++;
        }
        runs = code_edit_commit(&edit);
    }
    if (runs > 0 || totals->runs == 0)
        totals->runs = (totals->runs > 0 ? totals->runs : 0) + runs;
}

static struct patch_totals change_all(struct patched_module *module,
                                      const struct action_table *actions, enum direction direction)
{
    const uint64_t page_mask = -getauxval(AT_PAGESZ);
    struct patch_totals totals = {0};

    for (const Elf64_Phdr *part = module->segments; part < module->segments + module->segment_count;
         part++) {
        const uint64_t start = module->bias + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X && part->p_filesz > 0)
            change_segment(module, actions,
                           (struct code_segment){start & page_mask,
                                                 (start + part->p_filesz + ~page_mask) & page_mask,
                                                 part->p_offset & page_mask},
                           direction, &totals);
    }
    return totals;
}

struct patch_totals patched_module_apply(struct patched_module *module,
                                         const struct action_table *actions)
{
    return change_all(module, actions, APPLY);
}

struct patch_totals patched_module_undo(struct patched_module *module,
                                        const struct action_table *actions)
{
    return change_all(module, actions, UNDO);
}
