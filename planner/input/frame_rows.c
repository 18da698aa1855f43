#include "planner/input/frame_rows.h"

#include <dwarf.h>

enum { OPERAND_MASK = 0x3f, MAX_REMEMBERED = 32 };

enum { X86_64_RSP = 7, AARCH64_SP = 31 };

#define NO_REGISTER UINT64_MAX

struct frame_rules {
    uint64_t base, offset; /* of the CFA: a register, and what is added to it */
    bool is_outermost;
};

struct frame_program {
    struct module_code *module;
    struct described_part *part;
    const Dwarf_CIE *cie;
    uint64_t location; /* from the start of the part */
    struct frame_rules rules, *remembered;
    unsigned depth;
};

static struct frame_row current_row(const struct frame_program *program)
{
    const bool is_x86_64 = program->module->machine == EM_X86_64;
    const struct frame_rules *rules = &program->rules;
    const uint64_t size = rules->offset - (is_x86_64 ? sizeof(uint64_t) : 0);
    const bool is_known = rules->base == (is_x86_64 ? X86_64_RSP : AARCH64_SP) &&
                          !rules->is_outermost && size <= INT32_MAX;

    return (struct frame_row){(uint32_t)(program->part->range.start + program->location),
                              is_known ? (int32_t)size : FRAME_UNKNOWN};
}

static void advance(struct frame_program *program, uint64_t distance)
{
    const uint64_t left = program->part->range.size - program->location;

    if (distance == 0 || left == 0)
        return;
    const struct frame_row row = current_row(program);
    g_array_append_val(program->module->frame_rows, row);
    program->part->row_count++;
    program->location += MIN(distance, left);
}

/* `opcode` gives the register its new rule. */
static void set_rule(struct frame_program *program, uint64_t number, uint8_t opcode)
{
    if (number == program->cie->return_address_register)
        program->rules.is_outermost = opcode == DW_CFA_undefined;
}

static void skip_expression(struct byte_cursor *bytes)
{
    bytes_take(bytes, bytes_leb128(bytes, false));
}

static uint64_t read_offset(const struct frame_program *program, struct byte_cursor *bytes,
                            bool is_factored)
{
    return bytes_leb128(bytes, is_factored) *
           (is_factored ? (uint64_t)program->cie->data_alignment_factor : 1);
}

/* Returns false if the instruction is not understood. */
static bool run_instruction(struct frame_program *program, struct byte_cursor *bytes)
{
    const uint8_t byte = *bytes->next++, operand = byte & OPERAND_MASK;
    const uint8_t opcode = byte == operand ? byte : byte - operand;
    const uint64_t step = program->cie->code_alignment_factor;
    struct frame_rules *rules = &program->rules;

    switch (opcode) {
    case DW_CFA_advance_loc:
        advance(program, operand * step);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(program, bytes_fixed(bytes, 1U << (opcode - DW_CFA_advance_loc1)) * step);
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        rules->base = bytes_leb128(bytes, false);
        rules->offset = read_offset(program, bytes, opcode == DW_CFA_def_cfa_sf);
        return true;
    case DW_CFA_def_cfa_register:
        rules->base = bytes_leb128(bytes, false);
        return true;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        rules->offset = read_offset(program, bytes, opcode == DW_CFA_def_cfa_offset_sf);
        return true;
    case DW_CFA_def_cfa_expression:
        rules->base = NO_REGISTER;
        skip_expression(bytes);
        return true;
    case DW_CFA_offset:
        set_rule(program, operand, opcode);
        bytes_leb128(bytes, false);
        return true;
    case DW_CFA_restore:
        set_rule(program, operand, opcode);
        return true;
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_rule(program, bytes_leb128(bytes, false), opcode);
        return true;
    case DW_CFA_register:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_rule(program, bytes_leb128(bytes, false), opcode);
        bytes_leb128(bytes, false);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set_rule(program, bytes_leb128(bytes, false), opcode);
        skip_expression(bytes);
        return true;
    case DW_CFA_remember_state:
        if (program->depth == MAX_REMEMBERED)
            return false;
        program->remembered[program->depth++] = *rules;
        return true;
    case DW_CFA_restore_state:
        if (program->depth == 0)
            return false;
        *rules = program->remembered[--program->depth];
        return true;
    case DW_CFA_GNU_args_size:
        bytes_leb128(bytes, false);
        return true;
    case DW_CFA_GNU_window_save: /* on aarch64, it says that the return address is signed */
    case DW_CFA_nop:
        return true;
    default:
        return false;
    }
}

static bool run_instructions(struct frame_program *program, struct byte_cursor bytes)
{
    while (bytes_left(&bytes))
        if (!run_instruction(program, &bytes))
            return false;
    return true;
}

void frame_rows_read(struct module_code *module, struct described_part *part, const Dwarf_CIE *cie,
                     struct byte_cursor instructions)
{
    const struct byte_cursor initial = {cie->initial_instructions, cie->initial_instructions_end};
    struct frame_rules remembered[MAX_REMEMBERED];
    struct frame_program program = {module, part, cie, 0, {NO_REGISTER}, remembered};

    part->first_row = module->frame_rows->len;
    part->row_count = 0;
    if (!run_instructions(&program, initial) || !run_instructions(&program, instructions))
        program.rules.base = NO_REGISTER;
    advance(&program, part->range.size);
}
