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

static int32_t frame_size_at(const struct code_map *map, uint32_t address)
{
    return map->module->frame_size(map->module, address);
}

/* Whether only the instruction before it leads there. */
static bool is_only_fallen_into(const struct code_map *map, const struct part *part,
                                uint32_t address)
{
    return part_has(part, address) && !mark_at(map, address)->is_entered &&
           !mark_at(map, address)->is_branched_to;
}

/* An instruction that may fault is passed over, so that a crash is reported at its own address. */
static uint32_t find_entry(const struct code_map *map, const struct part *head)
{
    uint32_t first = part_start(head);

    while (part_has(head, first) && mark_at(map, first)->kind == CODE_LANDING)
        first = instruction_after(map, head, first);
    if (!part_has(head, first))
        return part_start(head);
    for (uint32_t entry = first; !mark_at(map, first)->is_branched_to;) {
        const enum instruction_kind kind = mark_at(map, entry)->kind;
        if (kind != CODE_MAY_FAULT)
            return kind_is_movable(kind) ? entry : first;
        entry = instruction_after(map, head, entry);
        if (!is_only_fallen_into(map, head, entry))
            break;
    }
    return first;
}

static void find_first_call(struct sites *sites, const struct code_map *map)
{
    const struct architecture *architecture = map->architecture;
    uint32_t address = sites->entry, previous = address;

    sites->first_call = 0;
    while (mark_at(map, address)->kind == CODE_PLAIN || mark_at(map, address)->kind == CODE_NO_OP) {
        previous = address;
        address = instruction_after(map, sites->head, address);
        if (address - sites->entry >= architecture->jump_size ||
            !is_only_fallen_into(map, sites->head, address))
            return;
    }
    if (mark_at(map, address)->kind != CODE_CALL || mark_at(map, sites->entry)->is_branched_to)
        return;
    const struct decoded_instruction call = instruction_at(map, sites->head, address);
    int32_t frame = frame_size_at(map, address);
    /* In so few bytes, it can only be that the instruction before has set the frame pointer. */
    if (frame == FRAME_UNKNOWN)
        frame = frame_size_at(map, previous);
    if ((call.target_kind == TARGET_CODE || call.target_kind == TARGET_MEMORY) &&
        call.size <= PATCH_BYTES && frame != FRAME_UNKNOWN && frame % 8 == 0 &&
        frame < architecture->max_call_stack_bytes) {
        sites->first_call = address;
        sites->first_call_stack_bytes = frame + (int32_t)sizeof(uint64_t);
    }
}

static void add_exit(struct sites *sites, uint32_t address, enum stub_hook hook)
{
    g_array_append_vals(sites->exits, &(struct exit_site){address, hook}, 1);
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
    else if (((is_to_entry || !to) && jump->to != part_end(part)) ||
             frame_size_at(map, jump->from) == 0)
        add_exit(sites, jump->from, STUB_HOOK_EXIT);
}

static bool has_labels(const struct part *head)
{
    for (const struct part *part = head; part; part = part->next)
        if (part->has_labels)
            return true;
    return false;
}

/* `last_return` is an address in the function, or 0. If the frame is not empty there, the unwind
 * tables cannot tell a tail call from a switch. */
static const char *sort_indirect_jump(struct sites *sites, const struct code_map *map,
                                      const struct decoded_instruction *jump, uint32_t last_return)
{
    const bool may_stay_inside = jump->target_kind != TARGET_MEMORY &&
                                 (has_labels(sites->head) || !map->architecture->hop_size);

    if (jump->target_kind == TARGET_MEMORY || frame_size_at(map, jump->address) == 0 ||
        (last_return && frame_size_at(map, last_return) != 0))
        add_exit(sites, jump->address, may_stay_inside ? STUB_HOOK_JUMP : STUB_HOOK_EXIT);
    else if (!may_stay_inside)
        return "it has an indirect jump whose targets are unknown";
    return NULL;
}

/* With -fsplit-stack, `call __morestack; ret` goes on after the return. */
static void add_return(struct sites *sites, const struct code_map *map, const struct part *part,
                       uint32_t address)
{
    const uint32_t next = instruction_after(map, part, address);

    add_exit(sites, address, STUB_HOOK_EXIT);
    if (address > part_start(part) && part_has(part, next) &&
        mark_at(map, instruction_before(map, address))->kind == CODE_CALL &&
        mark_at(map, next)->kind != CODE_PADDING)
        mark_at(map, next)->is_entered = true;
}

/* Returns the address of the next instruction of that kind from `address` on, or the part's end. */
static uint32_t next_of_kind(const struct code_map *map, const struct part *part, uint32_t address,
                             enum instruction_kind kind)
{
    const struct mark *marks = mark_at(map, address), *mark = marks;

    for (const struct mark *end = mark_at(map, part_end(part)); mark < end && mark->kind != kind;)
        mark++;
    return address + (uint32_t)(mark - marks);
}

#define FOR_EACH_OF_KIND(address, map, part, kind)                                                 \
    for (uint32_t address = next_of_kind(map, part, part_start(part), kind);                       \
         address < part_end(part); address = next_of_kind(map, part, address + 1, kind))

static const char *find_exits(struct sites *sites, const struct code_map *map)
{
    const char *problem = NULL;
    uint32_t last_return = 0;

    for (const struct part *part = sites->head; part; part = part->next)
        FOR_EACH_OF_KIND (address, map, part, CODE_RETURN)
            add_return(sites, map, part, last_return = address);
    for (const struct part *part = sites->head; part; part = part->next) {
        FOR_EACH_REFERENCE (reference, part)
            if ((reference->kind == CODE_JUMP || reference->kind == CODE_BRANCH) &&
                part_has(part, reference->from))
                sort_direct_jump(sites, map, part, reference);
        FOR_EACH_OF_KIND (address, map, part, CODE_INDIRECT_JUMP) {
            const struct decoded_instruction jump = instruction_at(map, part, address);
            if ((problem = sort_indirect_jump(sites, map, &jump, last_return)))
                return problem;
        }
    }
    return sites->exits->len > MAX_EXITS ? "it has too many exits" : NULL;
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

const char *sites_find(struct sites *sites, const struct code_map *map, const struct part *head)
{
    sites->head = head;
    sites->entry = find_entry(map, head);
    mark_at(map, sites->entry)->is_entered = true;
    find_first_call(sites, map);
    g_array_set_size(sites->exits, 0);
    g_array_set_size(sites->branches, 0);
    const char *problem = find_exits(sites, map);
    g_array_sort(sites->exits, compare_exits);
    g_array_sort(sites->branches, compare_targets);
    return problem;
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
    guint first;

    *count = 0;
    if (!g_array_binary_search(sites->branches, &(struct reference){.to = address}, compare_targets,
                               &first))
        return NULL;
    while (first > 0 && all[first - 1].to == address)
        first--;
    while (first + *count < sites->branches->len && all[first + *count].to == address)
        ++*count;
    return &all[first];
}
