#include "tests/unit/planner/plan_check.h"

#include <inttypes.h>
#include <string.h>

#include "tests/unit/planner/steps.h"

/* What is known of a byte of the module. */
struct byte_facts {
    bool starts_instruction : 1, is_filler : 1, starts_function : 1, is_hop_target : 1;
    bool is_moved : 1, is_reached : 1;
};

struct check {
    struct loaded_plan plan;
    const struct module_code *module;
    bool is_compiled;
    bool is_undone; /* only the permanent patches are left */
    struct byte_facts *facts;
    GHashTable *patches; /* each patched byte's */
    GHashTable *owners;  /* each patch's function */
    GHashTable *copies;  /* the instruction that each address in the stubs stands for */
    GHashTable *used;    /* the addresses that code refers to */
    GArray *roots;       /* of uint64_t: where control may come to, other than by a direct jump */
    GArray *pending;     /* of uint64_t */
    GArray *jumps, *tables; /* of struct edge */
    char *fault;
};

struct edge {
    uint64_t from, to;
};

/* A thread at `stub`, which untraced would be at `address`. */
struct position {
    uint64_t stub, address;
};

#define KEY(address) GSIZE_TO_POINTER(address)

static bool require(struct check *check, bool holds, uint64_t address, const char *fault)
{
    if (!holds && !check->fault)
        check->fault = g_strdup_printf("%s, at %" PRIx64, fault, address);
    return holds;
}

static struct byte_facts *facts_at(const struct check *check, uint64_t address)
{
    return &check
                ->facts[module_code_has(check->module, address) ? address - check->module->start + 1
                                                                : 0];
}

static const struct range *part_at(const struct check *check, uint64_t address)
{
    return ranges_find(check->module->parts, address);
}

static const struct plan_patch *patch_at(const struct check *check, uint64_t address)
{
    const struct plan_patch *patch = g_hash_table_lookup(check->patches, KEY(address));

    return patch && (patch->is_permanent || !check->is_undone) ? patch : NULL;
}

static bool is_inside_patch(const struct check *check, uint64_t address)
{
    const struct plan_patch *patch = patch_at(check, address);

    return patch && (patch->address != address || facts_at(check, address)->is_hop_target);
}

static void read_patch(struct check *check, const struct plan_patch *patch)
{
    const struct code_range reach = check->plan.header->reach;
    const struct byte_cursor code = module_code_at(check->module, patch->address);

    if (!require(check,
                 patch->size <= MIN(PATCH_BYTES, bytes_left(&code)) &&
                     memcmp(code.next, patch->original, patch->size) == 0 &&
                     module_code_has(check->module, patch->address),
                 patch->address, "a patch replaces other bytes than it says"))
        return;
    const struct step step = step_of_patch(&check->plan, patch);
    require(check, patch->address >= reach.start && patch->address + patch->size <= reach.end,
            patch->address, "a patch is out of the plan's reach");
    require(check, step.size == patch->size && (step.flow == STEP_JUMP || step.flow == STEP_CALL),
            patch->address, "a patch is no jump");
    for (uint32_t i = 0; i < patch->size; i++)
        require(check, g_hash_table_insert(check->patches, KEY(patch->address + i), (void *)patch),
                patch->address, "two patches overlap");
    if (!is_in_stubs(&check->plan, step.target))
        facts_at(check, step.target)->is_hop_target = true;
}

static void read_functions(struct check *check)
{
    const struct plan_header *header = check->plan.header;

    for (uint32_t i = 0; i < header->functions.count; i++) {
        const struct plan_function *function = &check->plan.functions[i];
        if (!require(check,
                     (i == 0 || function[-1].address < function->address) &&
                         part_at(check, function->address) &&
                         (uint64_t)function->first_patch + function->patch_count <=
                             header->patches.count,
                     function->address, "the table of functions is wrong"))
            return;
        facts_at(check, function->address)->starts_function = true;
        for (uint32_t j = 0; j < function->patch_count; j++) {
            read_patch(check, &check->plan.patches[function->first_patch + j]);
            g_hash_table_insert(check->owners,
                                (void *)&check->plan.patches[function->first_patch + j],
                                (void *)function);
        }
    }
    require(check, g_hash_table_size(check->owners) == header->patches.count, 0,
            "a patch has no function");
}

static void read_instructions(struct check *check, uint64_t address, uint64_t end)
{
    const guint tables = check->tables->len;
    struct byte_cursor bytes = module_code_at(check->module, address);
    bool has_indirect_jump = false;

    for (bytes = bytes_take(&bytes, end - address); address < end;) {
        const struct step step = step_decode(&check->plan, bytes, address);
        const struct edge edge = {address, step.target};
        facts_at(check, address)->starts_instruction = step.size > 0;
        facts_at(check, address)->is_filler = step.is_filler;
        has_indirect_jump |= step.flow == STEP_INDIRECT_JUMP && !step.uses_target;
        if (step.goes_to_target)
            g_array_append_val(check->jumps, edge);
        if (step.uses_target)
            g_hash_table_add(check->used, KEY(step.target));
        if (step.computes_target)
            g_array_append_val(check->tables, edge);
        address += MAX(step.size, 1);
        bytes_take(&bytes, MAX(step.size, 1));
    }
    if (!has_indirect_jump || !check->is_compiled)
        g_array_set_size(check->tables, tables);
}

static void read_code(struct check *check)
{
    const struct module_code *module = check->module;

    for (guint i = 0, next = 0; i < module->sections->len; i++) {
        const struct loaded_section *section =
            &g_array_index(module->sections, struct loaded_section, i);
        uint64_t address = section->range.start, end = address + section->range.size;
        for (; section->is_code && next < module->parts->len; next++) {
            const struct range part =
                g_array_index(module->parts, struct described_part, next).range;
            if (part.start >= end)
                break;
            read_instructions(check, address, part.start);
            read_instructions(check, part.start, address = part.start + part.size);
            g_array_append_val(check->roots, part.start);
        }
        if (section->is_code)
            read_instructions(check, address, end);
    }
}

/* A jump table starts with an offset into the code that uses it, and ends where other data starts.
 */
static void read_jump_table(struct check *check, struct edge use)
{
    struct byte_cursor entries = module_code_at(check->module, use.to);
    const struct range *user = part_at(check, use.from);

    for (uint64_t entry = use.to; user && bytes_left(&entries) >= 4; entry += 4) {
        const uint64_t target = use.to + (uint64_t)(int32_t)bytes_fixed(&entries, 4);
        if (entry == use.to ? part_at(check, target) != user
                            : g_hash_table_contains(check->used, KEY(entry)))
            return;
        if (part_at(check, target) == user)
            g_array_append_val(check->roots, target);
    }
}

static void find_roots(struct check *check)
{
    const struct module_code *module = check->module;

    for (guint i = 0; i < module->pointers->len; i++)
        g_array_append_val(check->roots, (uint64_t){g_array_index(module->pointers, uint32_t, i)});
    for (guint i = 0; i < module->landing_pads->len; i++)
        g_array_append_val(
            check->roots,
            (uint64_t){g_array_index(module->landing_pads, struct landing_pad, i).address});
    for (guint i = 0; i < check->tables->len && module->machine == EM_X86_64; i++)
        read_jump_table(check, g_array_index(check->tables, struct edge, i));
}

static bool is_exit(const struct check *check, uint64_t address, const struct step *step)
{
    const struct range *part = part_at(check, address);

    if (!part || !facts_at(check, part->start)->starts_function)
        return false;
    return step->flow == STEP_RETURN || (check->is_compiled && step->flow == STEP_JUMP &&
                                         facts_at(check, step->target)->starts_function &&
                                         step->target - part->start > part->size);
}

static void check_unwinding(struct check *check, struct unwind_state expected, uint64_t address)
{
    const struct unwind_state state = loaded_plan_unwind(&check->plan, expected.address);

    require(check,
            state.address == address && state.stack_bytes == expected.stack_bytes &&
                state.has_saved_link == expected.has_saved_link,
            address, "a stub has a wrong unwind rule");
}

struct stub_walk {
    struct check *check;
    const struct plan_function *function;
    GArray *pending; /* of struct position */
    unsigned entries;
};

/* Steps over a call of a hook, and returns which that is, or STUB_HOOKS if there is none. */
static enum stub_hook pass_hook(struct stub_walk *walk, struct position *at, bool is_entry)
{
    struct check *check = walk->check;
    struct hook_steps steps;

    if (!hook_steps_at(&check->plan, at->stub, &steps) ||
        is_entry != (steps.hook == STUB_HOOK_ENTER))
        return STUB_HOOKS;
    require(check, steps.function == walk->function->address, at->address,
            "a hook gets another function");
    require(check, !check->is_undone, at->address, "a permanent patch calls a hook");
    for (unsigned i = 0; i < steps.count; i++)
        check_unwinding(check, steps.states[i], at->address);
    walk->entries += is_entry;
    at->stub += steps.size;
    return steps.hook;
}

static void go_to(struct stub_walk *walk, uint64_t stub, uint64_t address)
{
    g_array_append_val(walk->pending, ((struct position){stub, address}));
}

/* Follows the copy of one instruction. */
static void follow_copy(struct stub_walk *walk, struct position at)
{
    struct check *check = walk->check;
    const struct step original = step_at(&check->plan, at.address);
    struct step copy = step_at(&check->plan, at.stub);

    check_unwinding(check, (struct unwind_state){at.stub}, at.address);
    if (copy.flow == STEP_JUMP && copy.target == at.address &&
        (original.flow != STEP_JUMP || original.target != at.address)) {
        go_to(walk, at.address, at.address);
        return;
    }
    facts_at(check, at.address)->is_moved = true;
    if (original.flow == STEP_BRANCH) {
        require(check, step_is_opposite(&original, &copy), at.address,
                "a branch has another condition");
        go_to(walk, copy.target, at.address + original.size);
        at.stub += copy.size;
    }
    const enum stub_hook hook = pass_hook(walk, &at, false);
    require(check,
            hook == STUB_HOOKS ? !is_exit(check, at.address, &original) : original.flow != STEP_ON,
            at.address, "a stub records no exit, or one that is none");
    check_unwinding(check, (struct unwind_state){at.stub}, at.address);
    copy = step_at(&check->plan, at.stub);
    if (original.flow == STEP_BRANCH || original.flow == STEP_JUMP) {
        require(check, copy.flow == STEP_JUMP, at.address, "a stub does not jump");
        go_to(walk, copy.target, original.target);
    } else if (require(check,
                       copy.size && step_is_copy(&original, &copy) && original.flow != STEP_CALL,
                       at.address, "a stub does not do what its instruction does") &&
               step_goes_on(&original)) {
        go_to(walk, at.stub + copy.size, at.address + original.size);
    }
}

static void follow_stubs(struct stub_walk *walk)
{
    struct check *check = walk->check;

    while (walk->pending->len > 0 && !check->fault) {
        struct position at = g_array_index(walk->pending, struct position, walk->pending->len - 1);
        g_array_set_size(walk->pending, walk->pending->len - 1);
        if (!is_in_stubs(&check->plan, at.stub)) {
            require(check, at.stub == at.address, at.address, "a stub goes to the wrong place");
            g_array_append_val(check->pending, at.address);
            continue;
        }
        pass_hook(walk, &at, true);
        const uint64_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(check->copies, KEY(at.stub)));
        if (require(check, !known || known == at.address + 1, at.address,
                    "a stub goes to the wrong copy") &&
            !known) {
            g_hash_table_insert(check->copies, KEY(at.stub), KEY(at.address + 1));
            follow_copy(walk, at);
        }
    }
}

static void follow_call(struct stub_walk *walk, struct position at, uint8_t size)
{
    struct check *check = walk->check;
    const struct step call = step_at(&check->plan, at.address);

    pass_hook(walk, &at, true);
    const struct step jump = step_at(&check->plan, at.stub);
    check_unwinding(check, (struct unwind_state){at.stub, 8}, at.address);
    require(check,
            call.flow == STEP_CALL && call.size == size && jump.target == call.target &&
                jump.flow == (call.goes_to_target ? STEP_JUMP : STEP_INDIRECT_JUMP),
            at.address, "a redirected call goes or returns elsewhere");
}

static void follow_patch(struct stub_walk *walk, const struct plan_patch *patch)
{
    struct check *check = walk->check;
    struct step step = step_of_patch(&check->plan, patch);

    if (!is_in_stubs(&check->plan, step.target)) {
        const struct plan_patch *next = patch_at(check, step.target);
        if (!require(check,
                     next && next->address == step.target && next->is_permanent &&
                         g_hash_table_lookup(check->owners, next) == walk->function,
                     patch->address, "a hop leads to no permanent patch of its function"))
            return;
        require(check, ranges_find(check->plan.hop_targets, next->address), patch->address,
                "the target of a hop has no unwind table");
        check_unwinding(check, (struct unwind_state){next->address}, patch->address);
        step = step_of_patch(&check->plan, next);
    }
    if (step.flow == STEP_CALL)
        follow_call(walk, (struct position){step.target, patch->address}, patch->size);
    else
        go_to(walk, step.target, patch->address);
}

static void check_stubs(struct check *check, const struct plan_function *function)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct position));
    struct stub_walk walk = {check, function, pending};

    for (uint32_t i = 0; i < function->patch_count; i++) {
        const struct plan_patch *patch = &check->plan.patches[function->first_patch + i];
        if (patch_at(check, patch->address) && !facts_at(check, patch->address)->is_hop_target)
            follow_patch(&walk, patch);
    }
    follow_stubs(&walk);
    require(check, check->is_undone || walk.entries == 1, function->address,
            "a function has not one entry");
}

/* Control comes to the module's own code there. */
static void reach(struct check *check, uint64_t address)
{
    struct byte_facts *facts = facts_at(check, address);

    require(check, !is_inside_patch(check, address), address, "control comes into a patch");
    if (!facts->starts_instruction || facts->is_reached)
        return;
    facts->is_reached = true;
    const struct plan_patch *patch = patch_at(check, address);
    if (patch && step_of_patch(&check->plan, patch).flow != STEP_CALL)
        return;
    const struct step step = step_at(&check->plan, address);
    const uint64_t next = address + step.size;
    require(check, check->is_undone || !is_exit(check, address, &step), address,
            "an exit is not recorded");
    if (step.goes_to_target)
        g_array_append_val(check->pending, step.target);
    /* A call that ends a part does not return. */
    if (step_goes_on(&step) && (part_at(check, address) == part_at(check, next) ||
                                (step.flow != STEP_CALL && !step.is_filler)))
        g_array_append_val(check->pending, next);
}

/* On x86-64, any instruction is taken to run where it is, unless it has moved or is a no-op. On
 * aarch64, any may be the target of a jump table. */
static void check_control_flow(struct check *check)
{
    const struct module_code *module = check->module;

    for (uint64_t address = module->start; address < module->end; address++) {
        const struct byte_facts *facts = facts_at(check, address);
        if (facts->starts_instruction && !facts->is_filler &&
            (!facts->is_moved || module->machine == EM_AARCH64))
            reach(check, address);
    }
    for (guint i = 0; i < check->roots->len; i++)
        if (facts_at(check, g_array_index(check->roots, uint64_t, i))->starts_instruction)
            reach(check, g_array_index(check->roots, uint64_t, i));
    for (guint i = 0; i < check->pending->len; i++)
        reach(check, g_array_index(check->pending, uint64_t, i));
}

/* If the jump were restored first, it would lead into the patch. */
static void check_dependence(struct check *check, struct edge jump)
{
    if (!is_inside_patch(check, jump.to))
        return;
    const struct plan_patch *patch = patch_at(check, jump.to);
    const struct plan_function *function = g_hash_table_lookup(check->owners, patch);
    require(check,
            function->interdependent.start <= MIN(jump.from, patch->address) &&
                MAX(jump.from + 1, patch->address + patch->size) <= function->interdependent.end,
            jump.from, "patches that depend on each other may be undone apart");
}

static void check_state(struct check *check, bool is_undone)
{
    check->is_undone = is_undone;
    g_hash_table_remove_all(check->copies);
    g_array_set_size(check->pending, 0);
    for (uint64_t address = check->module->start; address < check->module->end; address++)
        facts_at(check, address)->is_moved = facts_at(check, address)->is_reached = false;
    for (uint32_t i = 0; i < check->plan.header->functions.count && !check->fault; i++)
        check_stubs(check, &check->plan.functions[i]);
    if (!check->fault)
        check_control_flow(check);
    for (guint i = 0; i < check->jumps->len && !check->fault; i++)
        check_dependence(check, g_array_index(check->jumps, struct edge, i));
}

char *plan_check(const struct module_code *module, GBytes *bytes, bool is_compiled)
{
    g_autofree struct byte_facts *facts =
        g_new0(struct byte_facts, module->end - module->start + 1);
    g_autoptr(GHashTable) patches = g_hash_table_new(NULL, NULL),
                          owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL),
                          used = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(struct edge));
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(struct edge));
    struct check check = {{0},    module, is_compiled, false,   facts, patches, owners,
                          copies, used,   roots,       pending, jumps, tables};

    check.fault = g_strdup(loaded_plan_init(&check.plan, module, bytes));
    if (!check.fault && !check.plan.is_too_far)
        read_functions(&check);
    if (!check.fault && !check.plan.is_too_far) {
        read_code(&check);
        find_roots(&check);
        check_state(&check, false);
        check_state(&check, true);
    }
    loaded_plan_clear(&check.plan);
    return check.fault;
}
