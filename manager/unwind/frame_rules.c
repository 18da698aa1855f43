#include "manager/unwind/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>

/* Past so many rules, a file's are all forgotten. */
enum { MAX_RULES = 1 << 16, MAX_OPERANDS = 8, SIMPLE_OPERATIONS = 3 };

/* libdw keeps the operations of a real expression, and gives the others to its caller. */
struct expression {
    const Dwarf_Op *kept;
    Dwarf_Op given[SIMPLE_OPERATIONS];
    unsigned count, target; /* the register that it restores */
};

struct frame_rule {
    enum unwind_step step;
    struct expression top; /* the canonical frame address */
    unsigned saved_count;
    struct expression saved[];
};

struct frame_rules {
    Dwarf_CFI *tables;      /* NULL if the file has none */
    Dwarf *debug_frame;     /* likewise */
    GHashTable *by_address; /* of struct frame_rule */
};

struct frame_rules *frame_rules_new(Elf *elf)
{
    const struct frame_rules rules = {dwarf_getcfi_elf(elf), NULL,
                                      g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    return g_memdup2(&rules, sizeof rules);
}

/* libdw reads every DWARF section that it can see, and the others may be gigabytes. */
void frame_rules_add_debug_frame(struct frame_rules *rules, struct elf_image *image)
{
    const Elf_Scn *wanted = elf_image_section(image, ".debug_frame");

    if (!wanted)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name = elf_image_section_name(image, section);
        if (section != wanted && g_str_has_prefix(name, ".debug_"))
            elf_image_hide_section(image, name);
    }
    rules->debug_frame = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void frame_rules_free(struct frame_rules *rules)
{
    g_hash_table_unref(rules->by_address);
    if (rules->tables)
        dwarf_cfi_end(rules->tables);
    dwarf_end(rules->debug_frame);
    g_free(rules);
}

static struct expression expression_of(const Dwarf_Op *operations, size_t count, unsigned target)
{
    struct expression expression = {.count = (unsigned)count, .target = target};

    if (count <= SIMPLE_OPERATIONS)
        memcpy(expression.given, operations, count * sizeof *operations);
    else
        expression.kept = operations;
    return expression;
}

/* A register that has no rule keeps its value. That is harmless where it is undefined, except that
 * an undefined return address marks the root. */
static struct frame_rule *rule_from(Dwarf_Frame *frame)
{
    struct expression saved[REGISTER_COUNT];
    struct frame_rule head = {STEP_FAILED};
    Dwarf_Op room[SIMPLE_OPERATIONS], *operations;
    size_t count;
    bool is_signal_frame;

    if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) == RETURN_REGISTER &&
        dwarf_frame_cfa(frame, &operations, &count) == 0 && count > 0)
        head = (struct frame_rule){is_signal_frame ? STEP_TO_INTERRUPTED : STEP_TO_CALLER,
                                   expression_of(operations, count, STACK_REGISTER)};
    for (unsigned number = 0; number < REGISTER_COUNT && head.step != STEP_FAILED; number++) {
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0)
            continue;
        if (count > 0)
            saved[head.saved_count++] = expression_of(operations, count, number);
        else if (number == RETURN_REGISTER && operations)
            head.step = STEP_AT_ROOT;
    }
    struct frame_rule *rule = g_malloc(sizeof head + head.saved_count * sizeof *saved);
    *rule = head;
    memcpy(rule->saved, saved, head.saved_count * sizeof *saved);
    return rule;
}

static const struct frame_rule *rule_at(struct frame_rules *rules, uint64_t address)
{
    struct frame_rule *rule = g_hash_table_lookup(rules->by_address, GSIZE_TO_POINTER(address));
    Dwarf_Frame *frame;

    if (rule)
        return rule;
    /* libdw takes NULL for a table that has no rule. */
    if (dwarf_cfi_addrframe(rules->tables, address, &frame) == 0 ||
        dwarf_cfi_addrframe(dwarf_getcfi(rules->debug_frame), address, &frame) == 0) {
        rule = rule_from(frame);
        free(frame);
    } else {
        rule = g_memdup2(&(struct frame_rule){STEP_NO_RULE}, sizeof *rule);
    }
    if (g_hash_table_size(rules->by_address) == MAX_RULES)
        g_hash_table_remove_all(rules->by_address);
    g_hash_table_insert(rules->by_address, GSIZE_TO_POINTER(address), rule);
    return rule;
}

struct machine {
    const struct sampled_thread *state;
    uint64_t frame_top;
    uint64_t operands[MAX_OPERANDS];
    unsigned depth;
    bool is_value; /* the result, and not its address */
};

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MAX_OPERANDS)
        return false;
    machine->operands[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    return number < REGISTER_COUNT && push(machine, machine->state->registers[number] + offset);
}

static bool combine(struct machine *machine, unsigned operation)
{
    if (machine->depth < 2)
        return false;
    const uint64_t right = machine->operands[--machine->depth];
    uint64_t *left = &machine->operands[machine->depth - 1];

    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* These are what compilers, linkers and libc use: for PLTs, signals and realigned stacks. */
static bool execute(struct machine *machine, const Dwarf_Op *operation)
{
    uint64_t *top = machine->depth > 0 ? &machine->operands[machine->depth - 1] : NULL;

    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        return push(machine, machine->frame_top);
    case DW_OP_plus_uconst:
        return top && (*top += operation->number, true);
    case DW_OP_bregx:
        return push_register(machine, operation->number, operation->number2);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, operation->atom - DW_OP_breg0, operation->number);
    case DW_OP_regx:
        machine->is_value = true;
        return push_register(machine, operation->number, 0);
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, operation->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(machine, operation->number);
    case DW_OP_deref:
        return top && sampled_thread_read(machine->state, *top, top);
    case DW_OP_drop:
        return top && machine->depth--;
    case DW_OP_stack_value:
        return machine->is_value = true;
    default:
        return combine(machine, operation->atom);
    }
}

/* `value` changes only on success. */
static bool evaluate(const struct expression *expression, struct machine machine, uint64_t *value)
{
    const Dwarf_Op *operations = expression->kept ? expression->kept : expression->given;

    for (unsigned i = 0; i < expression->count; i++)
        if (!execute(&machine, &operations[i]))
            return false;
    if (machine.depth == 0)
        return false;
    if (!machine.is_value)
        return sampled_thread_read(machine.state, machine.operands[machine.depth - 1], value);
    *value = machine.operands[machine.depth - 1];
    return true;
}

/* In an epilogue, the tables still give the place of a register that has been restored. That lies
 * below the copy, and the register then rightly keeps its value. */
enum unwind_step frame_rules_step(struct frame_rules *rules, uint64_t address,
                                  struct sampled_thread *state)
{
    const struct frame_rule *rule = rule_at(rules, address);
    uint64_t registers[REGISTER_COUNT], top;

    if (rule->step != STEP_TO_CALLER && rule->step != STEP_TO_INTERRUPTED)
        return rule->step;
    if (!evaluate(&rule->top, (struct machine){state, .is_value = true}, &top))
        return STEP_FAILED;
    memcpy(registers, state->registers, sizeof registers);
    registers[STACK_REGISTER] = top;
    for (const struct expression *saved = rule->saved; saved < rule->saved + rule->saved_count;
         saved++)
        if (!evaluate(saved, (struct machine){state, top}, &registers[saved->target]) &&
            saved->target == RETURN_REGISTER)
            return STEP_FAILED;
    registers[ADDRESS_REGISTER] = registers[RETURN_REGISTER];
    memcpy(state->registers, registers, sizeof registers);
    return rule->step;
}
