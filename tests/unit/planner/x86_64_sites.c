/* Which instructions call a hook, and what their copies do. */
#include "tests/unit/planner/x86_64.h"

Test(x86_64_entry, moves_whole_instructions)
{
    EXPECT_PLAN("55 48 89 e5 48 83 ec 10 body: 0f 0b",
                "f: ENTER 55 48 89 e5 48 83 ec 10 jump body");
}

Test(x86_64_entry, may_end_before_a_loop_of_one_instruction)
{
    EXPECT_PLAN(START "75 ~body 0f 0b", ENTERS);
}

/* The decoder remembers an instruction by its first three bytes. */
Test(x86_64_decoder, tells_apart_instructions_that_start_alike)
{
    EXPECT_PLAN("8b 44 24 08 90 body: 0f 0b", "f: ENTER 8b 44 24 08 90 jump body");
    EXPECT_PLAN(START "8b 44 24 . 08", "f: its code cannot be decoded");
    EXPECT_PLAN("48 8b 04 24 90 body: 0f 0b", "f: ENTER 48 8b 04 24 90 jump body");
    EXPECT_PLAN("48 8b 04 25 00 00 00 00 body: 0f 0b",
                "f: ENTER 48 8b 04 25 00 00 00 00 jump body");
    for (int i = 0; i < 2; i++)
        EXPECT_PLAN(START "fd 0f 0b", "f: it has an instruction that compilers do not write");
}

Test(x86_64_entry, leaves_endbr64_in_place)
{
    EXPECT_PLAN(ENDBR "entry:" MOV1 "body: 0f 0b", "entry: ENTER b8 01 00 00 00 jump body");
}

Test(x86_64_entry, shares_a_window_with_an_exit)
{
    EXPECT_PLAN("31 c0" RET ". 90 90", "f: ENTER 31 c0 EXIT c3");
    EXPECT_PLAN(RET "." PADDING, "f: ENTER EXIT c3");
    EXPECT_PLAN(JUMP(g) CALLEE, "f: ENTER EXIT jump g");
}

Test(x86_64_entry, keeps_the_target_of_an_operand_that_is_relative_to_rip)
{
#define VARIABLE " body: 0f 0b . @data: 00*64 variable: 00*8"
    EXPECT_PLAN("48 8b 05 >variable" VARIABLE, "f: ENTER 48 8b 05 >variable jump body");
    EXPECT_PLAN(LEA_RDI(f) VARIABLE, "f: ENTER 48 8d 3d >f jump body");
    EXPECT_PLAN("c5 fd 6f 05 >variable" VARIABLE, "f: ENTER c5 fd 6f 05 >variable jump body");
    EXPECT_PLAN("62 f1 7c 48 10 05 >variable" VARIABLE,
                "f: ENTER 62 f1 7c 48 10 05 >variable jump body");
    /* The distance counts from the end of the instruction, which is after its constant. */
    EXPECT_PLAN("83 3d >variable 07" VARIABLE, "f: ENTER 83 3d >variable+1 07 jump body");
    EXPECT_PLAN("c7 05 >variable 01 02 03 04" VARIABLE,
                "f: ENTER c7 05 >variable+4 01 02 03 04 jump body");
}

Test(x86_64_entry, is_not_repeated_by_a_jump_back)
{
    EXPECT_PLAN(START SYSCALL "back:" BRANCH(f) "r: 0f 0b end:",
                ENTERS " back: if 75 { jump 'f } jump r [f,end)");
    EXPECT_PLAN(ENDBR "entry: ff cf 75 ~entry" RET "end:",
                "entry: ENTER ff cf if 75 { jump 'entry } EXIT c3 [f,end)");
}

Test(x86_64_entry, is_repeated_by_a_jump_to_endbr64)
{
    EXPECT_PLAN(ENDBR "entry:" START JUMP(f), "entry: ENTER b8 01 00 00 00 EXIT jump f");
}

Test(x86_64_entry, redirects_a_leading_call)
{
    EXPECT_PLAN("50 @8: c:" CALL(g) "0f 0b" CALLEE, "c(call): ENTER+16 jump g");
    EXPECT_PLAN("48 83 ec 78 @120: c:" CALL(g) "0f 0b" CALLEE, "c(call): ENTER+128 jump g");
    EXPECT_PLAN("55 @8: 48 89 e5 @?: c:" CALL(g) "0f 0b" CALLEE, "c(call): ENTER+16 jump g");
    EXPECT_PLAN("ff 15 >slot 0f 0b . @data: slot: 00*8", "f(call): ENTER+8 ff 25 >slot");
}

Test(x86_64_entry, hops_before_a_call_that_cannot_be_redirected)
{
#define HOPS(bytes) "f~room!: ENTER " bytes " jump c"
    EXPECT_PLAN("41 54 @8: c: ff d7 0f 0b . room: cc*5", HOPS("41 54"));
    /* The hook's own frame would overwrite the bottom of this one. */
    EXPECT_PLAN("48 83 c4 80 @128: c:" CALL(g) "0f 0b . room: cc*5" CALLEE, HOPS("48 83 c4 80"));
    EXPECT_PLAN("31 c0 c:" CALL(g) "75 ~c 0f 0b . room: cc*5" CALLEE, HOPS("31 c0"));
}

Test(x86_64_exit, moves_the_instructions_before_a_return)
{
    EXPECT_PLAN(START SYSCALL "e: 48 83 c4 08 5b" RET, ENTERS " e: 48 83 c4 08 5b EXIT c3");
    EXPECT_PLAN(START SYSCALL "e: 5b 5d c2 08 00", ENTERS " e: 5b 5d EXIT c2 08 00");
    EXPECT_PLAN(START SYSCALL "e: 5b 41 5c f3 c3", ENTERS " e: 5b 41 5c EXIT f3 c3");
}

Test(x86_64_exit, lets_a_jump_run_into_padding)
{
    EXPECT_PLAN(START SYSCALL "r:" RET ". 0f 1f 40 00", ENTERS " r: EXIT c3");
    EXPECT_PLAN(START "74 ~next" SYSCALL "r:" RET "0f 1f 40 00 next: 0f 0b", ENTERS " r: EXIT c3");
}

Test(x86_64_exit, is_a_direct_tail_call)
{
    EXPECT_PLAN(START SYSCALL "t:" JUMP(g) CALLEE, ENTERS " t: EXIT jump g");
    EXPECT_PLAN(START SYSCALL "t: eb ~g . cc*3" CALLEE, ENTERS " t: EXIT jump g");
    EXPECT_PLAN(START SYSCALL "t:" JUMP(plt) ". @data: 00*8 plt: 00", ENTERS " t: EXIT jump plt");
    /* Some unwind tables do not describe epilogues. */
    EXPECT_PLAN(START "@8:" SYSCALL "t:" JUMP(g) ". cc" CALLEE, ENTERS " t: EXIT jump g");
}

Test(x86_64_exit, is_a_conditional_tail_call_only_if_that_is_taken)
{
    for (unsigned condition = 0; condition < 16; condition++) {
        g_autofree char *text =
            g_strdup_printf(START SYSCALL "t: 0f 8%x >g n: 0f 0b" CALLEE, condition);
        g_autofree char *expected =
            g_strdup_printf(ENTERS " t: if 7%x { EXIT jump g } jump n", condition);
        EXPECT_PLAN(text, expected);
    }
}

Test(x86_64_exit, is_no_jump_to_the_end_with_a_frame)
{
    EXPECT_PLAN(START "@8:" SYSCALL BRANCH(g) "0f 0b" CALLEE, ENTERS);
}

Test(x86_64_exit, is_an_indirect_tail_call)
{
    EXPECT_PLAN(START SYSCALL "t: ff e0 . cc*3", ENTERS " t: EXIT ff e0");
    EXPECT_PLAN(START SYSCALL "t: 3e ff 60 10 . cc", ENTERS " t: EXIT 3e ff 60 10");
    EXPECT_PLAN(START SYSCALL "t: ff 25 >slot . @data: slot: 00*8", ENTERS " t: EXIT ff 25 >slot");
}

Test(x86_64_switch, with_a_frame_is_left_in_place)
{
    EXPECT_PLAN(START "@8:" OFFSET_SWITCH "a: 0f 0b b: 5b @0: r:" RET "." PADDING
                      "@data: table: -a -b",
                ENTERS " r: EXIT c3");
}

Test(x86_64_switch, without_a_frame_is_checked_at_run_time)
{
#define CHECKED(jump, push)                                                                        \
    EXPECT_PLAN(START SYSCALL "s: " jump " cc*4 @pointer: 0f 0b end: . @data: 00 slot: 00*8",      \
                ENTERS " s: JUMP( " push ", f-end ) " jump)
    CHECKED("ff e0", "ff f0");
    CHECKED("3e 41 ff e3", "41 ff f3");
    CHECKED("ff 24 c5 78 56 34 12", "ff 34 c5 78 56 34 12");
    CHECKED("42 ff 64 c8 08", "42 ff 74 c8 08");
    CHECKED("41 ff 24 24", "41 ff 34 24"); /* %r12 */
    CHECKED("ff 25 >slot", "ff 35 >slot");
    /* The stub has moved the stack pointer past the red zone. */
    CHECKED("ff 24 24", "ff b4 24 80 00 00 00");
    CHECKED("ff 64 c4 d8", "ff b4 c4 58 00 00 00");
}

Test(x86_64_switch, is_checked_if_the_tables_hide_the_epilogues)
{
    EXPECT_PLAN(START "@8:" SYSCALL "s: ff e0 cc*3 @pointer: r:" RET "end: ." PADDING,
                ENTERS " s: JUMP( ff f0, f-end ) ff e0 r: EXIT c3");
}

Test(x86_64_switch, through_a_variable_is_no_exit)
{
    EXPECT_PLAN(START "@8: ff 25 >next @pointer: 0f 0b . @data: next: 00*8", ENTERS);
}

Test(x86_64_cold_part, belongs_to_its_function)
{
#define HOT START SYSCALL BRANCH(cold) "back: 0f 0b end: . cc"
    EXPECT_PLAN(HOT " | cold: @8: 5b @0: r:" RET "." PADDING, ENTERS " r: EXIT c3");
    EXPECT_PLAN(HOT " | cold:" RET "." PADDING, ENTERS " cold: EXIT c3");
    EXPECT_PLAN(HOT " | cold:" MOV2 JUMP(back), ENTERS);
    EXPECT_PLAN(HOT " | cold: ff e0 cc*3 @pointer: 0f 0b",
                ENTERS " cold: JUMP( ff f0, f-end, cold-cold+7 ) ff e0");
}

Test(x86_64_cold_part, is_told_from_a_function_by_its_symbol)
{
#define JUMPS_TO(symbol) START SYSCALL "t:" JUMP(g) ". cc | g:" symbol RET "." PADDING
    EXPECT_PLAN(JUMPS_TO(" @cold:"), ENTERS " g: EXIT c3");
    EXPECT_PLAN(JUMPS_TO(" @symbol:"), ENTERS " t: EXIT jump g | g: ENTER EXIT c3");
}

Test(x86_64_cold_part, may_be_reached_only_by_an_exception)
{
    EXPECT_PLAN(START "0f 0b | @8: 90 @pad: 5b @0: r:" RET "." PADDING, ENTERS " r: EXIT c3");
}

Test(x86_64_choice, passes_over_functions_that_call_hooks)
{
#define OTHER " | g:" RET "." PADDING "@data: 00*8 hook: @hook: 00*8"
    EXPECT_PLAN(START CALL(hook) "0f 0b" OTHER, "g: ENTER EXIT c3");
    EXPECT_PLAN(START "ff 15 >hook 0f 0b" OTHER, "g: ENTER EXIT c3");
    EXPECT_PLAN(START BRANCH(cold) "0f 0b . cc | cold:" JUMP(hook) OTHER, "g: ENTER EXIT c3");
    /* If it is not known which do, any may. */
    EXPECT_PLAN(START "0f 0b" OTHER, "");
}

Test(x86_64_choice, takes_a_constant_for_a_hook_only_if_it_can_be_an_address)
{
#define USES_NUMBER START "b9 $hook 0f 0b | g:" CALL(hook) "0f 0b . @data: hook: @hook: 00"
    EXPECT_PLAN(USES_NUMBER, ENTERS);
    EXPECT_PLAN("@fixed:" USES_NUMBER, "");
}

Test(x86_64_choice, passes_over_what_is_not_chosen_or_no_function)
{
    EXPECT_PLAN("@skip:" RET "| g:" RET "." PADDING, "g: ENTER EXIT c3");
    EXPECT_PLAN("@start: @symbol:" MOV1 "f4", "");
}
