#include "planner/analysis/targets.h"

#include "planner/input/function_symbol.h"

/* A way from one part to another, other than a call. */
struct crossing {
    struct part *from, *to;
    bool is_inside; /* it leads past the start */
    bool may_be_tail_call;
};

static bool is_instruction(const struct code_map *map, uint32_t address)
{
    return module_code_has(map->module, address) && mark_at(map, address)->kind != CODE_NONE;
}

/* For an address that may be a coincidence. Returns its part if an instruction starts there. */
static struct part *enter_if_instruction(struct code_map *map, uint32_t address)
{
    if (!module_code_has(map->module, address))
        return NULL;
    struct part *part = code_map_part_at(map, address);
    if (part && !is_instruction(map, address))
        return NULL;
    mark_at(map, address)->is_entered = true;
    return part;
}

/* For an address that control does go to. Returns its part, or NULL. */
static struct part *part_of_target(const struct code_map *map, struct part *from, uint32_t address)
{
    struct part *part = part_has(from, address) ? from : code_map_part_at(map, address);

    if (part && !is_instruction(map, address))
        part_refuse(part, "a jump leads into the middle of one of its instructions");
    return part;
}

static void follow_pointers(struct code_map *map)
{
    const struct module_code *module = map->module;

    for (guint i = 0; i < module->pointers->len; i++) {
        const uint32_t address = g_array_index(module->pointers, uint32_t, i);
        struct part *part = enter_if_instruction(map, address);
        if (part)
            *(address == part_start(part) ? &part->is_called : &part->has_labels) = true;
    }
    for (guint i = 0; i < module->restartable->len; i++) {
        struct part *part = code_map_part_at(map, g_array_index(module->restartable, uint32_t, i));
        if (part)
            part_refuse(part, "it has a restartable sequence, which the kernel knows by address");
    }
    /* A debugger or a tracer may put a breakpoint there at any time. */
    for (guint i = 0; i < module->probes->len; i++) {
        struct mark *mark = mark_at(map, g_array_index(module->probes, uint32_t, i));
        if (mark->kind == CODE_NO_OP)
            mark->kind = CODE_PINNED;
    }
}

/* A call, or an address or constant that may be one of code. An address inside a function that data
 * holds too is a label of a plain computed goto. Any other may be the base of unknown targets. */
static void follow_use(struct code_map *map, struct part *from, const struct reference *reference)
{
    const uint32_t address = reference->to;

    if (!module_code_has(map->module, address))
        return;
    const bool is_known = mark_at(map, address)->is_entered;
    struct part *part = reference->target_kind == TARGET_CONSTANT
                            ? enter_if_instruction(map, address)
                            : code_map_part_at(map, address);
    if (reference->target_kind != TARGET_CONSTANT)
        mark_at(map, address)->is_entered = true;
    if (!part)
        return;
    if (address == part_start(part))
        part->is_called = true;
    else if (!(is_known && part->has_labels) &&
             (part == from || reference->target_kind == TARGET_ADDRESS))
        part->has_computed_labels = true;
    if (reference->kind == CODE_CALL)
        part_of_target(map, from, address);
}

static void follow_uses(struct code_map *map, struct part *part)
{
    FOR_EACH_REFERENCE (reference, part) {
        if (reference->target_kind == TARGET_NONE)
            continue;
        if (reference->target_kind == TARGET_MEMORY) {
            struct part *holder = code_map_part_at(map, reference->to);
            mark_at(map, reference->to)->is_entered = true;
            if (holder && part_has(part, reference->from))
                part_refuse(holder, "it has data among its instructions");
        } else if (reference->target_kind != TARGET_CODE || reference->kind == CODE_CALL) {
            follow_use(map, part, reference);
            part->calls_unknown_code |=
                reference->kind == CODE_CALL && !is_instruction(map, reference->to);
        }
    }
}

static void add_crossing(GArray *crossings, struct part *from, struct part *to, uint32_t address,
                         bool may_be_tail_call)
{
    if (from && to && from != to)
        g_array_append_vals(
            crossings, &(struct crossing){from, to, address != part_start(to), may_be_tail_call},
            1);
}

/* A compiler points what cannot happen at the end of the function, where the next may start. */
static bool is_unreachable_label(const struct part *part, uint32_t address)
{
    return address == part_end(part);
}

/* It may do the same with the end of another part, or with a cold part that it has emptied. */
static bool is_between_parts(const struct code_map *map, uint32_t address)
{
    const struct part *part = code_map_part_before(map, address);

    return part && address >= part_end(part) && address <= part->padding_end;
}

/* Any address that code computes may be that of a table of offsets from itself. Nothing says how
 * long a table is, so it is followed for as long as it leads to instructions. In the large code
 * model an offset has 64 bits, and its upper half is passed over. */
static void follow_table(struct code_map *map, struct part *from, uint32_t table, GArray *crossings,
                         uint64_t *entries_left)
{
    struct byte_cursor entries = module_code_at(map->module, table);

    for (uint32_t index = 0; bytes_left(&entries) >= sizeof(uint32_t); index++) {
        const uint32_t offset = (uint32_t)bytes_fixed(&entries, sizeof(uint32_t));
        const uint32_t address = table + offset;
        if (*entries_left == 0) {
            part_refuse(from, "the module has too many jump tables");
            return;
        }
        --*entries_left;
        if (is_unreachable_label(from, address) ||
            (index % 2 && (offset == 0 || offset == UINT32_MAX)))
            continue;
        if (!is_instruction(map, address)) {
            if (is_between_parts(map, address))
                continue;
            return;
        }
        struct part *to = enter_if_instruction(map, address);
        from->has_labels |= to == from;
        /* Past its end, a table gives addresses at random, but hardly the start of a part. */
        if (address == part_start(to) && !to->is_called) {
            add_crossing(crossings, from, to, address, false);
            to->has_labels = true;
        }
    }
}

static void follow_jumps(struct code_map *map, struct part *part, GArray *crossings,
                         uint64_t *entries_left)
{
    FOR_EACH_REFERENCE (reference, part) {
        if (reference->target_kind == TARGET_ADDRESS && map->architecture->hop_size &&
            !is_instruction(map, reference->to))
            follow_table(map, part, reference->to, crossings, entries_left);
        if (reference->target_kind != TARGET_CODE || reference->kind == CODE_CALL ||
            !part_has(part, reference->from))
            continue;
        struct part *to = part_of_target(map, part, reference->to);
        if (!is_unreachable_label(part, reference->to))
            add_crossing(crossings, part, to, reference->to, reference->kind == CODE_JUMP);
    }
}

static void follow_landing_pads(struct code_map *map, GArray *crossings)
{
    GArray *pads = map->module->landing_pads;
    struct part *from = NULL;

    for (guint i = 0; i < pads->len; i++) {
        const struct landing_pad pad = g_array_index(pads, struct landing_pad, i);
        if (!from || part_start(from) != pad.part)
            from = code_map_part_at(map, pad.part);
        mark_at(map, pad.address)->is_entered = true;
        if (from)
            add_crossing(crossings, from, part_of_target(map, from, pad.address), pad.address,
                         false);
    }
}

static void follow_symbols(struct code_map *map, const GArray *symbols)
{
    for (guint i = 0; i < symbols->len; i++) {
        const struct function_symbol *symbol = &g_array_index(symbols, struct function_symbol, i);
        if (!module_code_has(map->module, symbol->range.start))
            continue;
        struct part *part = enter_if_instruction(map, (uint32_t)symbol->range.start);
        if (part && part->range.start == symbol->range.start)
            *(symbol->is_cold_part ? &part->is_continuation : &part->is_called) = true;
    }
}

/* A cold part of a function without a frame starts as a function does. But nothing calls it, and it
 * is reached by a conditional branch, or it jumps back into the middle of its function. */
static void find_heads(struct code_map *map, const GArray *crossings)
{
    const struct module_code *module = map->module;

    for (guint i = 0; i < crossings->len; i++) {
        const struct crossing *crossing = &g_array_index(crossings, struct crossing, i);
        if (!crossing->is_inside && !crossing->may_be_tail_call && !crossing->to->is_called)
            crossing->to->is_continuation = true;
        if (crossing->is_inside && crossing->to->is_called && !crossing->from->is_called)
            crossing->from->is_continuation = true;
    }
    FOR_EACH_PART (part, map) {
        if (part->range.size == 0)
            continue;
        mark_at(map, part_start(part))->is_entered = true;
        part->is_continuation = part->is_continuation || part_start(part) == module->entry_point ||
                                part->rows->size != 0;
        if (!part->is_continuation)
            part->head = part;
    }
}

static bool adopt(struct part *part, const struct part *relative)
{
    if (part->head || !relative->head)
        return false;
    part->head = relative->head;
    part->next = part->head->next;
    part->head->next = part;
    return true;
}

/* A jump back is the best evidence. gcc leaves jumps to a cold part that it has emptied, and those
 * lead to the start of another function's. */
static void join_parts(const GArray *crossings)
{
    enum { MAX_CHAIN = 8 };
    const struct crossing *all = (const struct crossing *)crossings->data;
    bool has_changed = true;

    for (int round = 0; has_changed && round < MAX_CHAIN; round++) {
        has_changed = false;
        for (guint i = 0; i < crossings->len; i++)
            if (all[i].is_inside)
                has_changed |= adopt(all[i].from, all[i].to) || adopt(all[i].to, all[i].from);
        for (guint i = 0; i < crossings->len; i++)
            has_changed |= adopt(all[i].to, all[i].from);
    }
}

/* A function's own branches can be redirected, by moving them to a stub. No others can. */
static void mark_branch_targets(struct code_map *map, struct part *part)
{
    FOR_EACH_REFERENCE (reference, part) {
        if (reference->target_kind != TARGET_CODE || reference->kind == CODE_CALL ||
            !module_code_has(map->module, reference->to))
            continue;
        const struct part *to =
            part_has(part, reference->to) ? part : code_map_part_at(map, reference->to);
        if (to && part->head && to->head == part->head && kind_is_movable(reference->kind) &&
            part_has(part, reference->from))
            mark_at(map, reference->to)->is_branched_to = true;
        else
            mark_at(map, reference->to)->is_entered = true;
    }
}

void find_targets(struct code_map *map, const GArray *symbols)
{
    g_autoptr(GArray) crossings = g_array_new(false, false, sizeof(struct crossing));
    uint64_t entries_left = (1 << 20) + 4 * (uint64_t)map->module->code_bytes;

    follow_pointers(map);
    follow_symbols(map, symbols);
    FOR_EACH_PART (part, map)
        follow_uses(map, part);
    FOR_EACH_PART (part, map)
        follow_jumps(map, part, crossings, &entries_left);
    follow_landing_pads(map, crossings);
    find_heads(map, crossings);
    join_parts(crossings);
    FOR_EACH_PART (part, map)
        mark_branch_targets(map, part);
}
