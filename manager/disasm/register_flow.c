#include "manager/disasm/register_flow.h"

enum { KIND_SHIFT = 32, MAX_TABLE_ENTRIES = 4096 };

/* What a register is known to hold: an operand's kind in the high half, and its address in the low
 * half. For an entry from a table of offsets, that is the address of the table. */
typedef uint64_t value;
#define UNKNOWN ((value)0)

struct state {
    value registers[REGISTERS];
};

struct point {
    struct state before;
    bool is_reached, is_queued;
};

struct register_flow {
    const struct machine_code *code;
    const struct instruction *instructions;
    guint count;
    const GArray *exit_slots;
    struct point *points;
    GArray *queue;      /* the guint index of each instruction whose state has changed */
    GHashTable *tables; /* maps a jump table's value to its targets, a GArray of guint indexes */
    bool has_unknown_jump;
    bool has_hidden_code; /* a jump leads into the middle of an instruction */
};

static value value_of(enum operand_kind kind, uint64_t address)
{
    return address <= UINT32_MAX && kind != OPERAND_OTHER ? (value)kind << KIND_SHIFT | address
                                                          : UNKNOWN;
}

static enum operand_kind kind_of(value known)
{
    return (enum operand_kind)(known >> KIND_SHIFT);
}

static value evaluate(const struct state *state, struct operand operand)
{
    if (operand.kind == OPERAND_REGISTER)
        return state->registers[operand.base];
    if (operand.kind != OPERAND_OFFSET_TABLE)
        return value_of(operand.kind, operand.address);
    const value table = state->registers[operand.base];
    return kind_of(table) == OPERAND_CONSTANT ? value_of(operand.kind, (uint32_t)table) : UNKNOWN;
}

/* The only sum that matters is that of a switch: an offset and the address of its table. */
static value add(value a, value b)
{
    const value offset = MAX(a, b);

    return kind_of(offset) == OPERAND_OFFSET_TABLE &&
                   MIN(a, b) == value_of(OPERAND_CONSTANT, (uint32_t)offset)
               ? offset
               : UNKNOWN;
}

static void execute(const struct instruction *instruction, struct state *state)
{
    value result = UNKNOWN;

    if (instruction->destination != NO_REGISTER) {
        result = evaluate(state, instruction->source);
        if (instruction->adds)
            result = add(state->registers[instruction->destination], result);
    }
    for (unsigned bits = instruction->overwritten; bits; bits &= bits - 1)
        state->registers[__builtin_ctz(bits)] = UNKNOWN;
    if (instruction->destination != NO_REGISTER)
        state->registers[instruction->destination] = result;
}

static uint64_t end_of(const struct instruction *instruction)
{
    return instruction->address + instruction->size;
}

/* Returns the index of the first instruction that ends after `address`, or `count`. */
static guint index_around(const struct register_flow *flow, uint64_t address)
{
    guint low = 0, high = flow->count;

    while (low < high) {
        const guint middle = (low + high) / 2;
        if (end_of(&flow->instructions[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the index of the instruction that starts at `address`, or `count`. */
static guint index_at(const struct register_flow *flow, uint64_t address)
{
    const guint index = index_around(flow, address);

    return index < flow->count && flow->instructions[index].address == address ? index
                                                                               : flow->count;
}

/* Merges `state` into what is known before an instruction. An index of `count` is ignored. */
static void reach(struct register_flow *flow, guint index, const struct state *state)
{
    if (index >= flow->count)
        return;
    struct point *point = &flow->points[index];
    bool has_changed = !point->is_reached;

    if (!point->is_reached)
        point->before = *state;
    point->is_reached = true;
    for (int i = 0; i < REGISTERS; i++) {
        value *known = &point->before.registers[i];
        if (*known != UNKNOWN && *known != state->registers[i]) {
            *known = UNKNOWN;
            has_changed = true;
        }
    }
    if (has_changed && !point->is_queued) {
        point->is_queued = true;
        g_array_append_val(flow->queue, index);
    }
}

/* A case of a switch may lead outside the decoded code: to the function's cold part or, if the case
 * cannot happen, to the function's end. */
static bool leads_to_start_of_part(const struct register_flow *flow, uint64_t address)
{
    const struct range *part = ranges_find(machine_code_parts(flow->code), address);

    return part && part->start == address;
}

/* The code does not say how long a table is, so it is read for as long as its entries lead to
 * instructions. Extra targets only make less known. Returns no targets if it finds no end. */
static GArray *read_table(const struct register_flow *flow, value table)
{
    const bool has_offsets = kind_of(table) == OPERAND_OFFSET_TABLE;
    g_autofree void *entries = g_new(uint64_t, MAX_TABLE_ENTRIES);
    const size_t entry_size = has_offsets ? sizeof(int32_t) : sizeof(uint64_t);
    const size_t count =
        machine_code_read(flow->code, (uint32_t)table, entries, MAX_TABLE_ENTRIES * entry_size) /
        entry_size;
    GArray *targets = g_array_new(false, false, sizeof(guint));

    for (size_t i = 0; i < count; i++) {
        const uint64_t address = has_offsets ? (uint32_t)table + (uint64_t)((int32_t *)entries)[i]
                                             : ((uint64_t *)entries)[i];
        const guint target = index_at(flow, address);
        if (target < flow->count)
            g_array_append_val(targets, target);
        else if (!leads_to_start_of_part(flow, address))
            return targets;
    }
    return count == MAX_TABLE_ENTRIES ? g_array_set_size(targets, 0) : targets;
}

static void follow_table(struct register_flow *flow, value table, const struct state *state)
{
    GArray *targets = g_hash_table_lookup(flow->tables, GSIZE_TO_POINTER(table));

    if (!targets)
        g_hash_table_insert(flow->tables, GSIZE_TO_POINTER(table),
                            targets = read_table(flow, table));
    flow->has_unknown_jump |= targets->len == 0;
    for (guint i = 0; i < targets->len; i++)
        reach(flow, g_array_index(targets, guint, i), state);
}

static void follow_direct_jump(struct register_flow *flow, uint64_t address,
                               const struct state *state)
{
    const guint index = index_around(flow, address);

    if (index < flow->count && flow->instructions[index].address < address)
        flow->has_hidden_code = true;
    reach(flow, index_at(flow, address), state);
}

static bool is_exit(const struct register_flow *flow, value target)
{
    for (guint i = 0; i < flow->exit_slots->len; i++)
        if (target == value_of(OPERAND_SLOT, g_array_index(flow->exit_slots, uint64_t, i)))
            return true;
    return false;
}

static void follow_jump(struct register_flow *flow, value target, const struct state *state)
{
    if (kind_of(target) == OPERAND_CONSTANT)
        follow_direct_jump(flow, (uint32_t)target, state);
    else if (kind_of(target) == OPERAND_TABLE || kind_of(target) == OPERAND_OFFSET_TABLE)
        follow_table(flow, target, state);
    else if (target == UNKNOWN || !is_exit(flow, target))
        flow->has_unknown_jump = true;
}

/* Works through the queue until nothing changes. */
static void propagate(struct register_flow *flow)
{
    while (flow->queue->len > 0) {
        const guint index = g_array_index(flow->queue, guint, flow->queue->len - 1);
        const struct instruction *instruction = &flow->instructions[index];
        struct state state = flow->points[index].before;

        g_array_set_size(flow->queue, flow->queue->len - 1);
        flow->points[index].is_queued = false;
        execute(instruction, &state);
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP)
            follow_jump(flow, evaluate(&state, instruction->source), &state);
        /* A part may end in a call that never returns, and the next part lie elsewhere. */
        if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_END &&
            index + 1 < flow->count && instruction[1].address == end_of(instruction))
            reach(flow, index + 1, &state);
    }
}

static void enter_knowing_nothing(struct register_flow *flow, guint index)
{
    reach(flow, index, &(struct state){0});
    propagate(flow);
}

/* A jump whose target is unknown may lead to the start of any block, and to any instruction whose
 * address the function takes. */
static void allow_for_unknown_jump(struct register_flow *flow)
{
    for (guint i = 0; i < flow->count; i++) {
        const struct instruction *instruction = &flow->instructions[i];
        if (instruction->flow != FLOW_ON && instruction->flow != FLOW_PADDING)
            enter_knowing_nothing(flow, i + 1);
        if (instruction->source.kind == OPERAND_CONSTANT)
            enter_knowing_nothing(flow, index_at(flow, instruction->source.address));
    }
}

struct register_flow *register_flow_new(const struct machine_code *code, GArray *instructions,
                                        uint64_t entry, const GArray *exit_slots)
{
    struct register_flow *flow = g_new(struct register_flow, 1);

    *flow = (struct register_flow){
        .code = code,
        .instructions = (const struct instruction *)instructions->data,
        .count = instructions->len,
        .exit_slots = exit_slots,
        .points = g_new0(struct point, instructions->len),
        .queue = g_array_new(false, false, sizeof(guint)),
        .tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    enter_knowing_nothing(flow, index_at(flow, entry));
    /* Code that has an endbr64, or that no jump leads to, is entered from outside. An exception's
     * landing pad is an example. */
    for (guint i = 0; i < flow->count; i++)
        if (flow->instructions[i].is_endbr ||
            (!flow->points[i].is_reached && flow->instructions[i].flow != FLOW_PADDING))
            enter_knowing_nothing(flow, i);
    if (flow->has_unknown_jump)
        allow_for_unknown_jump(flow);
    return flow;
}

void register_flow_free(struct register_flow *flow)
{
    g_hash_table_unref(flow->tables);
    g_array_unref(flow->queue);
    g_free(flow->points);
    g_free(flow);
}

struct operand register_flow_value(const struct register_flow *flow, guint index,
                                   struct operand operand)
{
    const value known =
        flow->has_hidden_code ? UNKNOWN : evaluate(&flow->points[index].before, operand);

    return (struct operand){kind_of(known), .address = (uint32_t)known};
}
