#include "libprofile/patch/patched_module.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "libprofile/arch/code_mapping.h"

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
    return memcmp((const void *)(module->loaded.bias + patch->address), bytes, patch->size) == 0;
}

static bool is_patched(const struct patched_module *module, const struct plan_function *function)
{
    FOR_EACH_PATCH (patch, module->plan, function)
        if (!patch->is_permanent && code_is(module, patch, patch->replacement))
            return true;
    return false;
}

bool patched_module_has(const struct patched_module *module, uint64_t function)
{
    const struct plan_function *all = table_of(module->plan, module->plan->functions);
    uint32_t low = 0;

    for (uint32_t high = module->plan->functions.count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(module->loaded.bias + all[middle].address <= function ? &low : &high) = middle;
    }
    return module->loaded.bias + all[low].address == function && is_patched(module, &all[low]);
}

/* A process may have been forked half way through an undoing. */
static bool may_change(const struct patched_module *module, const struct code_edit *edit,
                       const struct plan_function *function, enum direction direction)
{
    const struct code_range together = function->interdependent;

    FOR_EACH_PATCH (patch, module->plan, function) {
        const uint64_t start = module->loaded.bias + patch->address;
        if (!code_edit_may_change(edit, start, start + patch->size) ||
            !(code_is(module, patch, patch->original) ||
              (direction == UNDO && code_is(module, patch, patch->replacement))))
            return false;
    }
    return !together.end || code_edit_may_change(edit, module->loaded.bias + together.start,
                                                 module->loaded.bias + together.end);
}

static void change(const struct patched_module *module, const struct code_edit *edit,
                   const struct plan_function *function, enum direction direction)
{
    const struct code_range together = function->interdependent;

    if (together.end)
        code_edit_open(edit, module->loaded.bias + together.start,
                       module->loaded.bias + together.end);
    FOR_EACH_PATCH (patch, module->plan, function) {
        const uint64_t start = module->loaded.bias + patch->address;
        if (direction == APPLY || !patch->is_permanent)
            memcpy(code_edit_open(edit, start, start + patch->size),
                   direction == APPLY ? patch->replacement : patch->original, patch->size);
    }
}

static bool is_due(const struct patched_module *module, const struct action_table *actions,
                   const struct plan_function *function, enum direction direction)
{
    const bool is_hidden =
        actions && action_of(actions, module->loaded.bias + function->address) & ACTION_PERMANENT;

    return direction == APPLY ? !is_hidden || function->has_detour
                              : is_hidden && is_patched(module, function);
}

static void change_segment(const struct patched_module *module, const struct action_table *actions,
                           struct code_segment segment, enum direction direction,
                           struct patch_totals *totals)
{
    struct code_edit edit;

    if (!code_edit_begin(&edit, segment)) {
        totals->edit.error = -ENOMEM;
        return;
    }
    FOR_EACH_FUNCTION (function, module->plan) {
        const uint64_t address = module->loaded.bias + function->address;
        if (address < segment.start || address >= segment.end ||
            !is_due(module, actions, function, direction))
            continue;
        if (may_change(module, &edit, function, direction)) {
            change(module, &edit, function, direction);
            totals->detours += function->has_detour;
        } else {
            totals->altered++;
            totals->altered_detours += function->has_detour;
        }
    }
    code_edit_commit(&edit, &totals->edit);
}

/* In a small module, the first page may hold code too. */
static uint64_t unchanged_file_start(const struct patched_module *module, uint64_t page_size)
{
    const Elf64_Phdr *first = module_segment(&module->loaded, PT_LOAD);

    if (first->p_offset != 0 || first->p_flags & PF_W ||
        (first->p_flags & PF_X && module->plan->reach.start < first->p_vaddr + page_size))
        return 0;
    return module->loaded.bias + first->p_vaddr;
}

static struct patch_totals change_all(const struct patched_module *module,
                                      const struct action_table *actions, enum direction direction)
{
    const struct loaded_module *loaded = &module->loaded;
    const uint64_t page_size = getauxval(AT_PAGESZ);
    struct code_segment segment = {
        .protection = code_protection_for(module_contents(loaded, PT_GNU_PROPERTY)),
        .file_start = unchanged_file_start(module, page_size)};
    struct patch_totals totals = {0};

    for (const Elf64_Phdr *part = loaded->segments; part < loaded->segments + loaded->segment_count;
         part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X) || part->p_filesz == 0)
            continue;
        segment.start = (loaded->bias + part->p_vaddr) & -page_size;
        segment.end = (loaded->bias + part->p_vaddr + part->p_filesz + page_size - 1) & -page_size;
        segment.file_offset = part->p_offset & -page_size;
        change_segment(module, actions, segment, direction, &totals);
    }
    return totals;
}

struct patch_totals patched_module_apply(const struct patched_module *module,
                                         const struct action_table *actions)
{
    return change_all(module, actions, APPLY);
}

struct patch_totals patched_module_undo(const struct patched_module *module,
                                        const struct action_table *actions)
{
    return change_all(module, actions, UNDO);
}
