#include "planner/analysis/functions.h"

#define SCALABLE_PROBLEM "SVE registers may be live across it"

static bool is_filler(enum instruction_kind kind)
{
    return kind == CODE_NO_OP || kind == CODE_BREAKPOINT;
}

static bool is_target(struct mark mark)
{
    return mark.is_entered || mark.is_branched_to;
}

/* Returns the end of the no-ops that nothing leads to, after an instruction that does not go on. */
static uint32_t end_of_dead_filler(const struct code_map *map, const struct part *part,
                                   const struct reference *stop)
{
    uint32_t address = stop->from + stop->size;

    while (address < part_end(part) && is_filler(mark_at(map, address)->kind) &&
           !is_target(*mark_at(map, address)))
        address = instruction_after(map, part, address);
    return address;
}

/* Code that nothing leads to is data, or else a target of a jump that was not understood. That jump
 * may have other targets, which are reached in a known way too. */
static bool has_unreached_code(const struct code_map *map, const struct part *part)
{
    FOR_EACH_OWN_REFERENCE (reference, part) {
        if (kind_falls_through(reference->kind))
            continue;
        const uint32_t next = end_of_dead_filler(map, part, reference);
        if (next < part_end(part) && !is_target(*mark_at(map, next)) &&
            mark_at(map, next)->kind != CODE_TRAP)
            return true;
    }
    return false;
}

/* Returns the last instruction that is no no-op, or else the first. */
static uint32_t last_instruction(const struct code_map *map, const struct part *part)
{
    uint32_t address = instruction_before(map, part_end(part));

    while (address > part_start(part) && is_filler(mark_at(map, address)->kind))
        address = instruction_before(map, address);
    return address;
}

/* A jump with a frame is no exit, and the other function's exits are not this one's. */
static bool shares_its_ending(const struct code_map *map, const struct part *part)
{
    FOR_EACH_OWN_REFERENCE (reference, part) {
        if ((reference->kind != CODE_JUMP && reference->kind != CODE_BRANCH) ||
            part_has(part, reference->to))
            continue;
        const struct part *to = code_map_part_at(map, reference->to);
        if (to && to->head && to->head != part->head && reference->to != part_start(to) &&
            frame_at(part, reference->from).size != 0)
            return true;
    }
    return false;
}

/* That is an exit without an instruction to patch. With a frame, it is code that cannot be reached,
 * or that goes on in another part of the function. */
static bool runs_off_its_end(const struct code_map *map, const struct part *part)
{
    const uint32_t last = last_instruction(map, part);
    const enum instruction_kind kind = mark_at(map, last)->kind;

    return kind_falls_through(kind) && kind != CODE_CALL && frame_at(part, last).size == 0;
}

/* Without labels, it can only be a tail call. A jump through a variable is taken for one anyway. */
static bool has_unknown_jump(const struct code_map *map, const struct part *part)
{
    if (!part->has_indirect_jump || part->head->may_jump_inside || part->head->hides_epilogues)
        return false;
    FOR_EACH_OWN_REFERENCE (reference, part)
        if (reference->kind == CODE_INDIRECT_JUMP && frame_at(part, reference->from).size != 0 &&
            instruction_at(map, part, reference->from).target_kind != TARGET_MEMORY)
            return true;
    return false;
}

static void describe_jumps(const struct code_map *map, struct part *head)
{
    bool has_indirect_jump = false, has_labels = !map->architecture->hop_size;

    for (const struct part *part = head; part; part = part->next) {
        has_indirect_jump |= part->has_indirect_jump;
        has_labels |= part->has_labels;
    }
    head->may_jump_inside = has_indirect_jump && has_labels;
    for (const struct part *part = head; part && has_indirect_jump; part = part->next)
        FOR_EACH_OWN_REFERENCE (reference, part)
            head->hides_epilogues |=
                reference->kind == CODE_RETURN && frame_at(part, reference->from).size != 0;
}

/* Where a jump replaces one instruction, the targets of a jump table need not be known. */
static const char *find_problem(const struct code_map *map, const struct part *head)
{
    const bool needs_targets = map->architecture->hop_size || !head->may_jump_inside;

    for (const struct part *part = head; part; part = part->next)
        if (part->problem)
            return part->problem;
    for (const struct part *part = head; part; part = part->next) {
        if (needs_targets && part->has_computed_labels)
            return "addresses are computed within its code";
        if (needs_targets && has_unreached_code(map, part))
            return "some of its code is reached in an unknown way";
        if (has_unknown_jump(map, part))
            return "it has an indirect jump whose targets are unknown";
        if (runs_off_its_end(map, part))
            return "it runs on into the code that follows it";
        if (shares_its_ending(map, part))
            return "it goes on in the middle of another function";
    }
    return NULL;
}

/* With -fsplit-stack, `call __morestack; ret` goes on after the return. */
static bool may_resume_after(const struct code_map *map, const struct part *part,
                             const struct reference *stop)
{
    if (stop->kind != CODE_RETURN || stop->from == part_start(part) ||
        !part_has(part, stop->from + stop->size))
        return false;
    return mark_at(map, instruction_before(map, stop->from))->kind == CODE_CALL;
}

/* No-ops that are never run become padding. After a call that ends a part, they count as such,
 * since that call does not return. Without a frame, it may return into the next function. */
static void mark_padding(const struct code_map *map, const struct part *part)
{
    const uint32_t last = last_instruction(map, part);
    bool ends_dead = mark_at(map, last)->kind == CODE_CALL && frame_at(part, last).size != 0;

    FOR_EACH_OWN_REFERENCE (reference, part) {
        const uint32_t next = reference->from + reference->size;
        if (kind_falls_through(reference->kind))
            continue;
        const uint32_t end = end_of_dead_filler(map, part, reference);
        if (end == next && may_resume_after(map, part, reference))
            mark_at(map, next)->is_entered = true;
        for (uint32_t address = next; address < end; address++)
            mark_at(map, address)->kind = CODE_PADDING;
        ends_dead |= end == part_end(part);
    }
    for (uint32_t address = part_end(part);
         ends_dead && address < part->padding_end && !is_target(*mark_at(map, address)); address++)
        mark_at(map, address)->kind = CODE_PADDING;
}

/* A compiler that knows all of a callee may keep SVE registers across a call of it. */
static void refuse_scalable(struct code_map *map)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    FOR_EACH_PART (part, map)
        if (part->uses_scalable)
            g_ptr_array_add(pending, part);
    while (pending->len > 0) {
        struct part *part = g_ptr_array_remove_index(pending, pending->len - 1);
        part_refuse(part, SCALABLE_PROBLEM);
        FOR_EACH_REFERENCE (reference, part) {
            struct part *callee =
                reference->target_kind == TARGET_CODE ? code_map_part_at(map, reference->to) : NULL;
            if (callee && !callee->uses_scalable && !callee->calls_unknown_code) {
                callee->uses_scalable = true;
                g_ptr_array_add(pending, callee);
            }
        }
    }
}

static void check_function(struct code_map *map, struct part *head, bool all_call_hooks)
{
    bool calls_hooks = all_call_hooks;

    describe_jumps(map, head);
    const char *problem = find_problem(map, head);
    for (const struct part *part = head; part; part = part->next)
        calls_hooks |= part->calls_hooks;
    for (struct part *part = head; part; part = part->next) {
        part->calls_hooks = calls_hooks;
        part->problem = problem;
        if (!problem)
            mark_padding(map, part);
    }
}

void check_functions(struct code_map *map)
{
    /* Some code models reach the hooks in ways that are not followed. */
    bool all_call_hooks = map->module->hooks->len > 0;

    refuse_scalable(map);
    FOR_EACH_PART (part, map)
        all_call_hooks &= !part->calls_hooks;
    FOR_EACH_PART (part, map) {
        if (part->head == part)
            check_function(map, part, all_call_hooks);
        else if (!part->head)
            part_refuse(part, "it does not start as a function does");
    }
}
