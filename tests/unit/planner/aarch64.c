#include "tests/unit/planner/listing.h"

#define EXPECT_PLAN(text, expected) EXPECT_LISTING(EM_AARCH64, text, expected)

#define MOV " 52800020 " /* mov w0, #1 */
#define RETURN " d65f03c0 "
#define BRK " d4200000 "
#define BR_X1 " d61f0020 "
#define B(label) " 14000000>" #label " "
#define BL(label) " 94000000>" #label " "

#define START MOV "body: "
#define ENTERS "f: ENTER 52800020 jump body"
#define CALLEE " | g: @skip: @pointer:" BRK

Test(aarch64_entry, moves_one_instruction)
{
    EXPECT_PLAN("a9bf7bfd body: @16:" BRK, "f: ENTER a9bf7bfd jump body");
    EXPECT_PLAN(RETURN, "f: ENTER EXIT d65f03c0");
    EXPECT_PLAN(B(g) CALLEE, "f: ENTER EXIT jump g");
}

Test(aarch64_entry, leaves_bti_and_paciasp_in_place)
{
#define AFTER(landing) EXPECT_PLAN(landing " entry:" START BRK, "entry: ENTER 52800020 jump body")
    AFTER("d503245f");          /* bti c */
    AFTER("d503233f");          /* paciasp */
    AFTER("d50324df d503237f"); /* bti jc; pacibsp */
}

Test(aarch64_entry, leaves_a_load_in_place)
{
    EXPECT_PLAN("f9400000 entry:" START BRK, "entry: ENTER 52800020 jump body");
    EXPECT_PLAN("f9400000 body: @pointer:" BRK, "f: ENTER f9400000 jump body");
    EXPECT_PLAN("f9400000 body:" BL(g) BRK CALLEE, "f: ENTER f9400000 jump body");
}

/* A hook between the two could make the store fail each time. */
Test(aarch64_entry, comes_before_an_exclusive_load)
{
    EXPECT_PLAN("885ffc02 body: 11000442 8803fc02" BRK, "f: ENTER 885ffc02 jump body"); /* ldaxr */
    EXPECT_PLAN("c87f0c02 body: 11000442 c8240c02" BRK, "f: ENTER c87f0c02 jump body"); /* ldxp */
}

Test(aarch64_entry, keeps_the_address_that_adr_or_adrp_computes)
{
#define VARIABLE " body:" BRK ". @data: 00*8184 page: 00*12 variable: 00"
    EXPECT_PLAN("10000003>variable" VARIABLE, "f: ENTER 10000003>variable jump body");
    EXPECT_PLAN("70000003>variable" VARIABLE, "f: ENTER 10000003>variable+3 jump body");
    EXPECT_PLAN("d0000003" VARIABLE, "f: ENTER 10000003>page jump body");
    EXPECT_PLAN("f0ffffe3" VARIABLE, "f: ENTER 10000003>0 jump body");
}

Test(aarch64_entry, is_not_repeated_by_a_jump_back)
{
    EXPECT_PLAN(START MOV "back: 35000000>f r:" BRK "end:",
                ENTERS " back: if 35000000 { jump 'f } jump r [f,end)");
}

Test(aarch64_entry, may_be_a_branch)
{
    EXPECT_PLAN("b4000000>r body:" MOV "r:" RETURN,
                "f: ENTER if b4000000 { jump r } jump body r: EXIT d65f03c0");
}

Test(aarch64_exit, is_any_return)
{
    EXPECT_PLAN(START MOV "r:" RETURN, ENTERS " r: EXIT d65f03c0");
    EXPECT_PLAN(START MOV "r: d65f0bff", ENTERS " r: EXIT d65f0bff"); /* retaa */
    EXPECT_PLAN(START MOV "r: d65f01e0", ENTERS " r: EXIT d65f01e0"); /* ret x15 */
}

Test(aarch64_exit, is_a_tail_call)
{
#define CONDITIONAL(word)                                                                          \
    EXPECT_PLAN(START MOV "t: " word ">g n:" BRK CALLEE,                                           \
                ENTERS " t: if " word " { EXIT jump g } jump n")
    EXPECT_PLAN(START MOV "t:" B(g) CALLEE, ENTERS " t: EXIT jump g");
    EXPECT_PLAN(START MOV "t: 5400000e>g" CALLEE, ENTERS " t: EXIT jump g"); /* b.al */
    CONDITIONAL("54000000");                                                 /* b.eq */
    CONDITIONAL("5400000b");                                                 /* b.lt */
    CONDITIONAL("34000005");                                                 /* cbz w5 */
    CONDITIONAL("b5000005");                                                 /* cbnz x5 */
    CONDITIONAL("36180005");                                                 /* tbz w5, #3 */
    CONDITIONAL("b7f80005");                                                 /* tbnz x5, #63 */
}

Test(aarch64_exit, is_no_jump_to_a_veneer_for_an_erratum)
{
    EXPECT_PLAN(START B(veneer) "back:" BRK ". veneer: f9400000" B(back), ENTERS);
    EXPECT_PLAN(START MOV "t:" B(veneer) ". veneer: 90000010 91000210 d61f0200",
                ENTERS " t: EXIT jump veneer");
}

Test(aarch64_switch, is_checked_at_run_time_only_without_a_frame)
{
    EXPECT_PLAN(START MOV "s:" BR_X1 "end:", ENTERS " s: JUMP( f81f0fe1, f-end ) d61f0020");
    EXPECT_PLAN(START "@16: 10000002>base" BR_X1 "base:" MOV BRK, ENTERS);
}

Test(aarch64_switch, has_a_jump_at_each_exit_that_its_table_may_lead_to)
{
    EXPECT_PLAN(START "@16:" BR_X1 "@0: r:" RETURN "t:" B(g) CALLEE,
                ENTERS " r: EXIT d65f03c0 t: EXIT jump g");
}

Test(aarch64_cold_part, belongs_to_its_function)
{
    EXPECT_PLAN(START "@16: 34000000>cold" BRK "." BRK "| cold: @16: a8c17bfd @0: r:" RETURN,
                ENTERS " r: EXIT d65f03c0");
    EXPECT_PLAN(START BRK "| @16: @pad: a8c17bfd @0: r:" RETURN, ENTERS " r: EXIT d65f03c0");
}

Test(aarch64_choice, passes_over_functions_that_call_hooks)
{
    EXPECT_PLAN(START BL(hook) BRK "| g:" RETURN ". @data: hook: @hook: 00*4",
                "g: ENTER EXIT d65f03c0");
}

Test(aarch64_refusal, gives_each_reason)
{
    EXPECT_PLAN(START "d51bd040" RETURN, "f: it has an instruction that compilers do not write");
    EXPECT_PLAN(START "58000000>number" RETURN "number:" RETURN RETURN,
                "f: it has data among its instructions");
    EXPECT_PLAN(START RETURN RETURN, "f: some of its code is reached in an unknown way");
    EXPECT_PLAN(START RETURN "00 00", "f: its code cannot be decoded");
    EXPECT_PLAN(START MOV CALLEE, "f: it runs on into the code that follows it");
    EXPECT_PLAN("d4000001" RETURN, "f: there is no room for a jump at its entry"); /* svc */
    EXPECT_PLAN(BL(g) BRK CALLEE, "f: there is no room for a jump at its entry");
}

Test(aarch64_refusal, covers_the_callees_across_which_sve_registers_may_be_live)
{
#define SCALABLE ": SVE registers may be live across it"
    EXPECT_PLAN("2518e3e0" BL(g) RETURN "| g:" B(h) "| h:" RETURN,
                "f" SCALABLE " | g" SCALABLE " | h" SCALABLE);
    /* No compiler can know what that callee keeps. */
    EXPECT_PLAN("2518e3e0" BL(g) RETURN "| g:" START "d63f0020" BRK,
                "g: ENTER 52800020 jump body | f" SCALABLE);
}
