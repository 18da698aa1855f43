#include "manager/disasm/register_flow.h"

#include <criterion/criterion.h>

#include "tests/unit/disasm/module.h"

#define OFFSET_SWITCH LEA_RDX(table) "48 63 04 8a 48 01 d0" JUMP_TO_RAX
#define ADDRESS_SWITCH " ff 24 cd $table "

/* The label whose address is in %rdi at the label `here`, or "unknown". Every part before `g` is
 * taken to belong to the function. */
static const char *rdi_at_here(const char *text)
{
    struct machine_code *code = module_assemble(text);
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) exits = g_array_new(false, false, sizeof(uint64_t));
    guint here = 0;

    for (const struct range *part = (const struct range *)machine_code_parts(code)->data;
         part->start < module_address(code, "g"); part++) {
        g_autofree uint8_t *bytes = g_malloc(part->size);
        machine_code_read(code, part->start, bytes, part->size);
        cr_assert(instructions_decode(bytes, part->size, part->start, instructions));
    }
    while (g_array_index(instructions, struct instruction, here).address !=
           module_address(code, "here"))
        cr_assert_lt(++here, instructions->len);
    machine_code_find_slots(code, "__cyg_profile_func_exit", exits);

    struct register_flow *flow =
        register_flow_new(code, instructions, module_address(code, "f"), exits);
    const struct operand rdi =
        register_flow_value(flow, here, (struct operand){OPERAND_REGISTER, REGISTER_RDI});
    const char *label = rdi.kind == OPERAND_CONSTANT ? module_label(code, rdi.address) : "unknown";
    register_flow_free(flow);
    machine_code_free(code);
    return label;
}

#define EXPECT_RDI(expected, text) cr_expect_str_eq(rdi_at_here(text), expected)
#define USE_RBX RBX_TO_RDI "here:" RET

Test(register_flow, follows_copies)
{
    EXPECT_RDI("unknown", "here:" RET);
    EXPECT_RDI("g", LEA_RDI(g) "here:" RET);
    EXPECT_RDI("g", "bf $g here:" RET);
    EXPECT_RDI("g", LEA_RBX(g) USE_RBX);
    EXPECT_RDI("h", LEA_RDI(g) LEA_RDI(h) "here:" RET);
    EXPECT_RDI("g", LEA_RBX(g) RBX_TO_RDI LEA_RBX(h) "here:" RET);
}

Test(register_flow, forgets_what_is_changed)
{
    EXPECT_RDI("unknown", LEA_RDI(g) "48 83 c7 08 here:" RET);        /* add $8, %rdi */
    EXPECT_RDI("unknown", LEA_RDI(g) "40 b7 01 here:" RET);           /* mov $1, %dil */
    EXPECT_RDI("unknown", LEA_RDI(g) "5f here:" RET);                 /* pop %rdi */
    EXPECT_RDI("unknown", "48 bf 00 10 00 00 01 00 00 00 here:" RET); /* f, plus 4 GiB */
}

Test(register_flow, only_callee_saved_registers_survive_a_call)
{
    EXPECT_RDI("unknown", LEA_RDI(g) CALL(other) "here:" RET);
    EXPECT_RDI("g", LEA_RBX(g) CALL(other) USE_RBX);
}

Test(register_flow, paths_must_agree)
{
    EXPECT_RDI("g", LEA_RDI(g) BRANCH(here) LEA_RDI(g) "here:" RET);
    EXPECT_RDI("unknown", LEA_RDI(g) BRANCH(here) LEA_RDI(h) "here:" RET);
    EXPECT_RDI("unknown", BRANCH(here) LEA_RDI(h) "here:" RET);
    EXPECT_RDI("g", LEA_RDI(g) BRANCH(here) LEA_RDI(h) RET "here:" RET);
}

Test(register_flow, a_loop_brings_its_changes_back)
{
    EXPECT_RDI("g", LEA_RBX(g) "top:" RBX_TO_RDI "here:" CALL(other) BRANCH(top) RET);
    EXPECT_RDI("unknown", LEA_RBX(g) "top:" RBX_TO_RDI "here:" LEA_RBX(h) BRANCH(top) RET);
}

Test(register_flow, code_that_nothing_leads_to_starts_with_nothing_known)
{
    EXPECT_RDI("unknown", LEA_RBX(g) "back:" USE_RBX JUMP(back));
    EXPECT_RDI("g", LEA_RDI(g) JUMP(here) "90 cc here:" RET);
}

Test(register_flow, follows_every_case_of_a_switch)
{
#define CASES(second) "one:" JUMP(join) "two: " second "join:" USE_RBX
    EXPECT_RDI("g", LEA_RBX(g) OFFSET_SWITCH CASES("90 ") ". table: -one -two 00 00 00 70");
    EXPECT_RDI("g", LEA_RBX(g) ADDRESS_SWITCH CASES("90 ") ". table: =one =two");
    EXPECT_RDI("unknown", LEA_RBX(g) OFFSET_SWITCH CASES(LEA_RBX(h)) ". table: -one -two");
    /* The last case skips the assignment, and comes after one that leads out of the function. */
    EXPECT_RDI("unknown",
               LEA_RBX(g) ADDRESS_SWITCH "one:" LEA_RBX(h) "two:" USE_RBX ". table: =one =h =two");
}

Test(register_flow, a_table_too_long_to_read_may_lead_anywhere)
{
    g_autoptr(GString) text = g_string_new(LEA_RBX(g) ADDRESS_SWITCH "one:" LEA_RBX(h)
                                               CALL(other) "two:" USE_RBX ". table:");

    for (int i = 0; i < 5000; i++)
        g_string_append(text, " =one");
    EXPECT_RDI("unknown", g_string_append(text, " =two")->str);
}

Test(register_flow, an_unknown_jump_may_lead_to_any_block)
{
    EXPECT_RDI("unknown", LEA_RBX(g) BRANCH(far) CALL(other) USE_RBX "far:" JUMP_TO_RAX);
    EXPECT_RDI("g", BRANCH(far) LEA_RBX(g) USE_RBX "far:" JUMP_TO_RAX);
    EXPECT_RDI("unknown", LEA_RBX(g) BRANCH(on) ADDRESS_SWITCH "on:" USE_RBX ". table: =table");
}

Test(register_flow, an_unknown_jump_may_lead_to_a_label_whose_address_is_taken)
{
    EXPECT_RDI("unknown",
               LEA_RDX(label) BRANCH(far) LEA_RBX(g) "label:" USE_RBX "far:" JUMP_TO_RAX);
}

Test(register_flow, a_jump_through_a_variable_is_unknown)
{
    EXPECT_RDI("g", LEA_RBX(g) BRANCH(far) USE_RBX "far:" LEA_RBX(h) "ff 25 >exit_slot");
    EXPECT_RDI("unknown", LEA_RBX(g) BRANCH(far) "label:" USE_RBX
                                                 "far:" LEA_RBX(h) "ff 25 >next . next: =label");
}

Test(register_flow, a_jump_into_an_instruction_leaves_nothing_known)
{
    /* It skips a lock prefix. */
    EXPECT_RDI("unknown", LEA_RBX(h) "74 ~inside" LEA_RBX(g) "f0 inside: ff 00" USE_RBX);
}

Test(register_flow, does_not_run_across_a_gap_between_parts)
{
    EXPECT_RDI("unknown", LEA_RBX(g) CALL(other) ". 90 |" USE_RBX);
    EXPECT_RDI("g", LEA_RBX(g) BRANCH(cold) LEA_RBX(h) CALL(other) ". 90 | cold:" USE_RBX);
}

Test(register_flow, a_marked_landing_pad_starts_with_nothing_known)
{
    /* The call before it never returns, and the exception comes from an earlier one. */
    EXPECT_RDI("unknown", LEA_RBX(h) CALL(other) LEA_RBX(g) CALL(other) ENDBR USE_RBX);
}
