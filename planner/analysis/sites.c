#include "planner/analysis/sites.h"

#include <stdlib.h>

void sites_init(struct sites *sites)
{
    *sites = (struct sites){.exits = g_array_new(false, false, sizeof(struct exit_site)),
                            .branches = g_array_new(false, false, sizeof(struct reference))};
}

void sites_clear(struct sites *sites)
{
    g_array_unref(sites->exits);
    g_array_unref(sites->branches);
}

/* Whether only the instruction before it leads there. */
static bool is_only_fallen_into(const struct code_map *map, const struct part *part,
                                uint32_t address)
{
    return part_has(part, address) && !mark_at(map, address)->is_entered &&
           !mark_at(map, address)->is_branched_to;
}

/* An instruction that may fault is passed over, so that a crash is reported at its own address.
 * But a detour or a capture needs the registers as they were at the call. */
static uint32_t find_entry(const struct code_map *map, const struct part *head, bool may_pass)
{
    uint32_t first = part_start(head);

    while (part_has(head, first) && mark_at(map, first)->kind == CODE_LANDING)
        first = instruction_after(map, head, first);
    if (!part_has(head, first))
        return part_start(head);
    for (uint32_t entry = first; may_pass && !mark_at(map, first)->is_branched_to;) {
        const enum instruction_kind kind = mark_at(map, entry)->kind;
        if (kind != CODE_MAY_FAULT)
            return kind_is_movable(kind) ? entry : first;
        entry = instruction_after(map, head, entry);
        if (!is_only_fallen_into(map, head, entry))
            break;
    }
    return first;
}

static bool changes_arguments(const struct sites *sites, const struct code_map *map,
                              uint32_t address)
{
    const GArray *registers =
        sites->purpose.capture ? sites->purpose.capture->arguments.registers : NULL;

    for (guint i = 0; registers && i < registers->len; i++) {
        const struct decoded_instruction instruction = instruction_at(map, sites->head, address);
        if (map->architecture
                ->use_of(&instruction, g_array_index(registers, struct value_register, i))
                .may_write)
            return true;
    }
    return false;
}

static void find_first_call(struct sites *sites, const struct code_map *map)
{
    const struct architecture *architecture = map->architecture;
    uint32_t address = sites->entry, previous = address;

    sites->first_call = 0;
    if (sites->purpose.has_detour)
        return;
    while (mark_at(map, address)->kind == CODE_PLAIN || mark_at(map, address)->kind == CODE_NO_OP) {
        previous = address;
        address = instruction_after(map, sites->head, address);
        if (address - sites->entry >= architecture->jump_size ||
            !is_only_fallen_into(map, sites->head, address) ||
            changes_arguments(sites, map, previous))
            return;
    }
    if (mark_at(map, address)->kind != CODE_CALL || mark_at(map, sites->entry)->is_branched_to)
        return;
    const struct decoded_instruction call = instruction_at(map, sites->head, address);
    int32_t frame = frame_at(sites->head, address).size;
    /* In so few bytes, it can only be that the instruction before has set the frame pointer. */
    if (frame == FRAME_UNKNOWN)
        frame = frame_at(sites->head, previous).size;
    if ((call.target_kind == TARGET_CODE || call.target_kind == TARGET_MEMORY) &&
        call.size <= PATCH_BYTES && !is_entered_within(map, address, address + call.size) &&
        frame != FRAME_UNKNOWN && frame % 8 == 0 && frame < architecture->max_call_stack_bytes) {
        sites->first_call = address;
        sites->first_call_stack_bytes = frame + (int32_t)sizeof(uint64_t);
    }
}

static void add_exit(struct sites *sites, uint32_t address, enum stub_hook hook)
{
    if (sites->purpose.records_calls || (sites->purpose.capture && hook == STUB_HOOK_EXIT))
        g_array_append_vals(sites->exits, &(struct exit_site){address, hook}, 1);
}

/* To avoid an erratum of the processor, a linker may move one instruction to a veneer, which has no
 * unwind table and jumps back. */
static bool leads_to_veneer(const struct code_map *map, const struct reference *jump)
{
    const struct part *before = code_map_part_before(map, jump->to);
    const uint32_t last = jump->to + jump->size;

    if (!before || last >= before->gap_end)
        return false;
    struct decoded_instruction back = {before->bytes + (last - part_start(before)), last};
    return map->architecture->decode(&back, before->gap_end - last) && back.kind == CODE_JUMP &&
           back.target == jump->from + jump->size;
}

/* A jump to the landing pad at the function's own start is a tail call too. A jump with a frame is
 * none, but that is asked only if it leads to no function, since some unwind tables do not describe
 * epilogues. */
static void sort_direct_jump(struct sites *sites, const struct code_map *map,
                             const struct part *part, const struct reference *jump)
{
    const struct part *to = part_has(part, jump->to) ? part : code_map_part_at(map, jump->to);
    const bool is_to_entry = to && to->head == to && jump->to == part_start(to);

    if (to && to->head == sites->head && !(is_to_entry && jump->to != sites->entry))
        g_array_append_vals(sites->branches, jump, 1);
    else if ((to || !leads_to_veneer(map, jump)) &&
             (((is_to_entry || !to) && jump->to != part_end(part)) ||
              frame_at(part, jump->from).size == 0))
        add_exit(sites, jump->from, STUB_HOOK_EXIT);
}

/* With a frame it is a switch, unless the unwind tables cannot tell. */
static void sort_indirect_jump(struct sites *sites, const struct part *part, uint32_t address)
{
    const struct part *head = sites->head;

    if (!head->may_jump_inside)
        add_exit(sites, address, STUB_HOOK_EXIT);
    else if (head->hides_epilogues || frame_at(part, address).size == 0)
        add_exit(sites, address, STUB_HOOK_JUMP);
}

static void find_exits(struct sites *sites, const struct code_map *map, const struct part *part)
{
    FOR_EACH_OWN_REFERENCE (reference, part) {
        if (reference->kind == CODE_RETURN)
            add_exit(sites, reference->from, STUB_HOOK_EXIT);
        else if (reference->kind == CODE_INDIRECT_JUMP)
            sort_indirect_jump(sites, part, reference->from);
        else if (reference->kind == CODE_JUMP || reference->kind == CODE_BRANCH)
            sort_direct_jump(sites, map, part, reference);
    }
}

static int compare_exits(const void *left, const void *right)
{
    const struct exit_site *a = left, *b = right;

    return (a->address > b->address) - (a->address < b->address);
}

static int compare_targets(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;

    return (a->to > b->to) - (a->to < b->to);
}

const char *sites_find(struct sites *sites, const struct code_map *map, const struct part *head,
                       struct patch_purpose purpose)
{
    sites->head = head;
    sites->purpose = purpose;
    sites->entry = find_entry(map, head, !purpose.has_detour && !purpose.capture);
    mark_at(map, sites->entry)->is_entered = true;
    find_first_call(sites, map);
    g_array_set_size(sites->exits, 0);
    g_array_set_size(sites->branches, 0);
    for (const struct part *part = head; part; part = part->next)
        find_exits(sites, map, part);
    g_array_sort(sites->exits, compare_exits);
    g_array_sort(sites->branches, compare_targets);
    return sites->exits->len > MAX_EXITS ? "it has too many exits" : NULL;
}

const struct exit_site *sites_exit_at(const struct sites *sites, uint32_t address)
{
    if (sites->exits->len == 0)
        return NULL;
    return bsearch(&(struct exit_site){address}, sites->exits->data, sites->exits->len,
                   sizeof(struct exit_site), compare_exits);
}

const struct reference *sites_branches_to(const struct sites *sites, uint32_t address,
                                          unsigned *count)
{
    const struct reference *all = (const struct reference *)sites->branches->data;
    guint first = 0;

    for (guint end = sites->branches->len; first < end;) {
        const guint middle = first + (end - first) / 2;
        if (all[middle].to < address)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; *count <= MAX_BRANCHES_TO_MOVE && first + *count < sites->branches->len &&
                     all[first + *count].to == address;)
        ++*count;
    return *count ? &all[first] : NULL;
}
