#include "manager/disasm/hook_finder.h"

#include <criterion/criterion.h>

#include "tests/unit/disasm/module.h"

/* Each site as "LABEL:FUNCTION", or "LABEL:*POINTER", in the order of their addresses. */
static const char *describe(struct hook_finder *finder, const struct machine_code *code,
                            const char *near)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t count;
    const struct hook_site *sites = hook_finder_near(finder, module_address(code, near), &count);

    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[HOOK_SITE_BYTES];
        machine_code_read(code, sites[i].address, bytes, sizeof bytes);
        cr_assert_eq(sites[i].opcode, bytes[0]);
        cr_assert_arr_eq(sites[i].operand, bytes + 1, sites[i].operand_size);
        g_string_append_printf(
            text, "%s%s:%s%s", i ? " " : "", module_label(code, sites[i].address),
            sites[i].is_indirect ? "*" : "", module_label(code, sites[i].function));
    }
    return g_intern_string(text->str);
}

static const char *sites_of_f(const char *text)
{
    struct machine_code *code = module_assemble(text);
    struct hook_finder *finder = hook_finder_new(code);
    const char *sites = describe(finder, code, "f");

    hook_finder_free(finder);
    return sites;
}

#define EXPECT_SITES(expected, text) cr_expect_str_eq(sites_of_f(text), expected)
#define ENTER_F LEA_RDI(f) "a:" CALL(enter)

Test(hook_finder, finds_entries_exits_and_inlined_functions)
{
    EXPECT_SITES("a:f b:g c:g d:f", ENTER_F LEA_RBX(g) RBX_TO_RDI "b:" CALL(enter) RBX_TO_RDI
                 "c:" CALL(exit) LEA_RDI(f) "d:" JUMP(exit));
}

Test(hook_finder, finds_calls_through_the_got)
{
    EXPECT_SITES("a:f b:f", LEA_RDI(f) "a: ff 15 >enter_slot" LEA_RDI(f) "b: ff 25 >exit_slot");
    /* The hook's address is loaded into %r12 first. The site is after the REX prefix. */
    EXPECT_SITES("a:f", "4c 8b 25 >enter_slot" LEA_RDI(f) "41 a: ff d4" RET);
    EXPECT_SITES("a:*pointer", "48 8b 3d >pointer a:" CALL(enter) RET ". pointer: =f");
}

Test(hook_finder, knows_the_plt_entries_of_each_linker)
{
#define THROUGH(stub) LEA_RDI(f) "a:" CALL(stub) RET "| stub:"
    EXPECT_SITES("a:f", THROUGH(stub) " ff 25 >enter_slot 68 01 00 00 00" JUMP(other));
    EXPECT_SITES("a:f", THROUGH(stub) ENDBR "f2 ff 25 >enter_slot");
    EXPECT_SITES("a:f", THROUGH(stub) ENDBR "41 bb 01 00 00 00 ff 25 >enter_slot");
}

Test(hook_finder, a_function_that_does_more_than_a_plt_entry_is_still_called)
{
    EXPECT_SITES("", THROUGH(stub) LEA_RDI(g) "ff 25 >enter_slot");
    EXPECT_SITES("", THROUGH(stub) " ff 15 >enter_slot" RET);
    EXPECT_SITES("", THROUGH(stub) " ff 05 >other_slot ff 25 >enter_slot"); /* incl count(%rip) */
}

Test(hook_finder, leaves_other_calls_alone)
{
    EXPECT_SITES("", LEA_RDI(f) CALL(other) LEA_RDI(f) CALL(g) LEA_RDI(f) "ff 15 >other_slot" RET);
    EXPECT_SITES("", LEA_RDI(f) "ff d3" RET);
    EXPECT_SITES("", LEA_RDI(f) CALL(enter_slot) RET);
    /* The bytes of a call, inside a 64-bit constant. */
    EXPECT_SITES("", LEA_RDI(f) "48 b8" CALL(enter) "90 90 90" RET);
    /* %rbx holds the hook's address on one path only. */
    EXPECT_SITES("", BRANCH(on) "48 8b 1d >enter_slot on:" LEA_RDI(f) "ff d3" RET);
}

Test(hook_finder, leaves_a_site_whose_function_is_not_certain)
{
    EXPECT_SITES("a:f", ENTER_F CALL(exit) RET);
    EXPECT_SITES("a:f", ENTER_F LEA_RDI(g) BRANCH(shared) LEA_RDI(h) "shared:" JUMP(exit));
}

Test(hook_finder, leaves_a_conditional_tail_call)
{
    EXPECT_SITES("a:f", ENTER_F LEA_RDI(f) BRANCH(exit) RET);
}

Test(hook_finder, takes_in_the_cold_part)
{
#define HOT LEA_RBX(g) BRANCH(cold) "back:" RBX_TO_RDI "a:" CALL(exit) RET "| cold:"
    EXPECT_SITES("a:g b:g", HOT RBX_TO_RDI "b:" CALL(enter) JUMP(back));
    EXPECT_SITES("", HOT LEA_RBX(h) JUMP(back));
}

Test(hook_finder, gives_up_on_a_function_that_it_cannot_see_whole)
{
    EXPECT_SITES("", ENTER_F RET "06");
    EXPECT_SITES("", ENTER_F BRANCH(cold) RET "| cold: 06");
    EXPECT_SITES("", ENTER_F BRANCH(nowhere) RET ". nowhere:" RET);

    g_autoptr(GString) text = g_string_new(ENTER_F);
    for (int part = 1; part <= 8; part++) {
        g_string_append_printf(text, " e9 >part%d | part%d: 90", part, part);
        EXPECT_SITES(part < 8 ? "a:f" : "", text->str);
    }
}

Test(hook_finder, answers_for_any_address_in_a_function_and_remembers)
{
    struct machine_code *code = module_assemble(ENTER_F RET "| second:" LEA_RDI(second) "b:" JUMP(
        exit) ". outside:" LEA_RDI(f) CALL(enter));
    struct hook_finder *finder = hook_finder_new(code);

    cr_expect_str_eq(describe(finder, code, "b"), "b:second");
    cr_expect_str_eq(describe(finder, code, "a"), "a:f");
    cr_expect_str_eq(describe(finder, code, "g"), "");
    cr_expect_str_eq(describe(finder, code, "outside"), "");
    cr_expect_str_eq(describe(finder, code, "second"), "b:second");
    hook_finder_free(finder);
}
