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

/* Code that nothing leads to is data, or else a target of a jump that was not understood. That jump
 * may have other targets, which are reached in a known way too. */
static bool has_unreached_code(const struct code_map *map, const struct part *part)
{
    const struct mark *mark = mark_at(map, part_start(part));
    bool is_reached = true;

    for (const struct mark *end = mark + part->range.size; mark < end; mark++) {
        if (mark->kind == CODE_NONE)
            continue;
        is_reached |= is_target(*mark);
        if (!is_reached && !is_filler(mark->kind) && mark->kind != CODE_TRAP)
            return true;
        is_reached &= kind_falls_through(mark->kind);
    }
    return false;
}

/* Where a jump replaces one instruction, the targets of a jump table need not be known. */
static const char *find_problem(const struct code_map *map, const struct part *head)
{
    bool has_indirect_jump = false;

    for (const struct part *part = head; part; part = part->next) {
        if (part->problem)
            return part->problem;
        has_indirect_jump |= part->has_indirect_jump;
    }
    if (has_indirect_jump && !map->architecture->hop_size)
        return NULL;
    for (const struct part *part = head; part; part = part->next) {
        if (part->has_computed_labels)
            return "addresses are computed within its code";
        if (has_unreached_code(map, part))
            return "some of its code is reached in an unknown way";
    }
    return NULL;
}

/* No-ops that are never run become padding. After a call that ends a part, they count as such,
 * since that call does not return. */
static void mark_padding(const struct code_map *map, const struct part *part)
{
    struct mark *mark = mark_at(map, part_start(part));
    enum instruction_kind last = CODE_PLAIN;
    bool is_dead = false, has_stopped = false;

    for (const struct mark *end = mark + part->range.size; mark < end; mark++) {
        const enum instruction_kind kind = mark->kind;
        if (kind != CODE_NONE)
            is_dead = has_stopped && is_filler(kind) && !is_target(*mark);
        if (is_dead) {
            mark->kind = CODE_PADDING;
        } else if (kind != CODE_NONE) {
            has_stopped = !kind_falls_through(kind);
            last = is_filler(kind) && last == CODE_CALL ? last : kind;
        }
    }
    if (has_stopped || last == CODE_CALL)
        for (; mark < mark_at(map, part->padding_end) && !is_target(*mark); mark++)
            mark->kind = CODE_PADDING;
}

static bool calls_unknown_code(const struct code_map *map, const struct part *part)
{
    FOR_EACH_REFERENCE (reference, part)
        if (reference->kind == CODE_CALL && !code_map_part_at(map, reference->to))
            return true;
    return part->has_indirect_call;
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
            if (callee && !callee->uses_scalable && !calls_unknown_code(map, callee)) {
                callee->uses_scalable = true;
                g_ptr_array_add(pending, callee);
            }
        }
    }
}

static void check_function(struct code_map *map, struct part *head, bool all_call_hooks)
{
    const char *problem = find_problem(map, head);
    bool calls_hooks = all_call_hooks;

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
