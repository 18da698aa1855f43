/* Where the jumps to the stubs go. */
#include "tests/unit/planner/x86_64.h"

/* The return has room for a jump only in a window that starts at `e`, or else for a hop. */
#define TAIL(label) SYSCALL "e: 31 c0 31 d2 " label " r:" RET "cc 0f 0b . room: cc*5 "
#define PLAIN_TAIL " e: 31 c0 31 d2 EXIT c3"
#define HOPPING_TAIL " r~room!: EXIT c3"

Test(x86_64_window, may_hold_only_what_nothing_leads_to)
{
    EXPECT_PLAN(START TAIL(""), ENTERS PLAIN_TAIL);
    EXPECT_PLAN(START TAIL("@pointer:"), ENTERS HOPPING_TAIL);
    EXPECT_PLAN(START TAIL("@pad:"), ENTERS HOPPING_TAIL);
    EXPECT_PLAN(START "e3 ~r" TAIL(""), ENTERS HOPPING_TAIL);    /* jrcxz cannot move */
    EXPECT_PLAN(START "c7 f8 >r" TAIL(""), ENTERS HOPPING_TAIL); /* nor can xbegin */
    EXPECT_PLAN(START TAIL("") "| @skip: @pointer:" JUMP(r), ENTERS HOPPING_TAIL);
    EXPECT_PLAN(START TAIL("") "| @skip:" CALL(r) "0f 0b", ENTERS HOPPING_TAIL);
    EXPECT_PLAN(START TAIL("") JUMP(r),
                ENTERS HOPPING_TAIL); /* from code without an unwind table */
}

Test(x86_64_window, holds_no_instruction_that_is_entered_in_its_middle)
{
    EXPECT_PLAN(START SYSCALL "f0 in: 0f b1 17 r:" RET "cc 0f 0b . room: cc*5" JUMP(in),
                ENTERS HOPPING_TAIL);
    EXPECT_PLAN("31 c0 c: 67 in:" CALL(g) "0f 0b . room: cc*5" JUMP(in) CALLEE,
                "f~room!: ENTER 31 c0 jump c");
}

#define SWITCH START "@8:" OFFSET_SWITCH "a: @0:" TAIL("")

Test(x86_64_window, holds_no_target_of_a_jump_table)
{
    EXPECT_PLAN(SWITCH "@data: table: -a", ENTERS PLAIN_TAIL);
    EXPECT_PLAN(SWITCH "@data: table: -a -r", ENTERS HOPPING_TAIL);
}

Test(x86_64_window, a_jump_table_goes_on_after_a_case_that_cannot_happen)
{
    EXPECT_PLAN(SWITCH "@data: table: -a -room -r", ENTERS HOPPING_TAIL);
    EXPECT_PLAN(SWITCH "| @skip: 0f 0b . never: cc @data: table: -a -never -r",
                ENTERS HOPPING_TAIL);
    EXPECT_PLAN(SWITCH "| @skip: 0f 0b . never: @data: 00*4 table: -a -never -r",
                ENTERS HOPPING_TAIL);
}

Test(x86_64_window, a_jump_table_may_have_offsets_of_64_bits)
{
    EXPECT_PLAN(SWITCH "@data: 00*8 table: -a ff*4 -r ff*4", ENTERS HOPPING_TAIL);
}

Test(x86_64_window, holds_no_label_that_is_stored_in_a_variable)
{
#define STORES_LABEL START "48 c7 05 >next $r" TAIL("") "@data: next: 00*16"
    EXPECT_PLAN("@fixed:" STORES_LABEL, "f: addresses are computed within its code");
    EXPECT_PLAN(STORES_LABEL, ENTERS PLAIN_TAIL);
}

Test(x86_64_window, holds_no_call)
{
    EXPECT_PLAN(START "@8:" CALL(g) "e: 5b @0:" RET "| g: @skip: 0f 0b . room: cc*5",
                ENTERS " e~room!: 5b EXIT c3");
}

Test(x86_64_window, takes_no_padding_that_is_run)
{
#define NO_ROOM_AT_EXIT "f: there is no room for a jump at one of its exits"
    EXPECT_PLAN(START SYSCALL RET ". 90 @pointer: 90*8" RET, NO_ROOM_AT_EXIT);
    EXPECT_PLAN("31 c0" RET "| @skip: g: 48 8d 3d >g ff 25 >slot . @data: slot: 00",
                "f: there is no room for a jump at its entry");
    EXPECT_PLAN(START SYSCALL RET "@pointer: 90*8 0f 0b", NO_ROOM_AT_EXIT);
}

Test(x86_64_branch, moves_if_it_leads_into_a_window)
{
    EXPECT_PLAN(START SYSCALL "b:" BRANCH(r) "n:" SYSCALL "e: 31 c0 31 d2 r:" RET "end:",
                ENTERS " b: if 75 { jump 'r } jump n" PLAIN_TAIL " [f,end)");
    EXPECT_PLAN(START SYSCALL "b: 48 85 ff 74 ~r n:" SYSCALL "e: 31 c0 31 d2 r:" RET "end:",
                ENTERS " b: 48 85 ff if 74 { jump 'r } jump n" PLAIN_TAIL " [f,end)");
}

Test(x86_64_branch, moves_with_its_target_if_only_it_leads_there)
{
    EXPECT_PLAN(START SYSCALL "b:" BRANCH(r) "n: 0f 0b r:" RET "end:",
                ENTERS " b: if 75 { jump 'r } jump n EXIT c3 [f,end)");
}

Test(x86_64_branch, goes_to_the_start_of_a_window_by_way_of_the_module)
{
    EXPECT_PLAN("48 85 ff 74 ~r body:" SYSCALL "r:" RET "." PADDING,
                "f: ENTER 48 85 ff if 74 { jump r } jump body r: EXIT c3");
}

Test(x86_64_branch, from_a_cold_part_makes_both_parts_interdependent)
{
    EXPECT_PLAN(START BRANCH(cold) SYSCALL "e: 31 c0 31 d2 r:" RET CALLEE
                                           "| cold:" JUMP(r) ". cc end:",
                ENTERS PLAIN_TAIL " cold: jump 'r [f,end)");
}

#define SHORT_EXIT SYSCALL "e: 31 c0" RET
#define SHORT_STUB(room) " e~" room "!: 31 c0 EXIT c3"

Test(x86_64_hop, reaches_127_bytes_ahead)
{
#define AHEAD(distance) START NO_ROOM SHORT_EXIT ". f4*" #distance CALLEE ". room: cc*5"
    EXPECT_PLAN(AHEAD(124), ENTERS SHORT_STUB("room"));
    EXPECT_PLAN(AHEAD(125), NO_ROOM_AT_EXIT);
}

Test(x86_64_hop, reaches_128_bytes_back)
{
#define BACK(distance) "@skip: 0f 0b . room: cc*5 f4*" #distance " | g: 31 c0" RET
    EXPECT_PLAN(BACK(121), "g~room!: ENTER 31 c0 EXIT c3");
    EXPECT_PLAN(BACK(122), "g: there is no room for a jump at its entry");
}

Test(x86_64_hop, takes_only_the_padding_that_its_neighbours_leave)
{
    EXPECT_PLAN("31 c0" RET "| g:" RET ". cc*4 room: cc*5",
                "f~room!: ENTER 31 c0 EXIT c3 | g: ENTER EXIT c3");
    EXPECT_PLAN("31 c0" RET "| g:" RET ". cc*8",
                "g: ENTER EXIT c3 | f: there is no room for a jump at its entry");
    EXPECT_PLAN("31 c0" RET "| h: 31 c0" RET CALLEE ". room: cc*10",
                "f~room!: ENTER 31 c0 EXIT c3 | h~room+5!: ENTER 31 c0 EXIT c3");
}

Test(x86_64_hop, takes_the_padding_after_a_call_that_does_not_return)
{
    EXPECT_PLAN(START SHORT_EXIT "| @skip: 50 @8:" CALL(f) ". room: 90*5",
                ENTERS SHORT_STUB("room"));
    /* Without a frame, the call may return and go on into the next function. */
    EXPECT_PLAN(START SHORT_EXIT "| @skip:" CALL(f) ". room: 90*5", NO_ROOM_AT_EXIT);
}

#define HOST " host:" MOV2 "room:" MOV3 "after: "
#define HOST_STUB " host!: b8 02 00 00 00 b8 03 00 00 00 jump after"
#define NEIGHBOUR(code) " | g: @skip: @pointer:" SYSCALLS8 code " 0f 0b"

Test(x86_64_host, is_made_in_the_function_itself)
{
    EXPECT_PLAN(START SYSCALLS8 HOST SHORT_EXIT, ENTERS HOST_STUB SHORT_STUB("room"));
}

Test(x86_64_host, is_made_in_a_neighbour)
{
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR(HOST), ENTERS SHORT_STUB("room") HOST_STUB);
}

Test(x86_64_host, serves_one_hop)
{
    EXPECT_PLAN(START SHORT_EXIT "| h: 31 c0" RET NEIGHBOUR(HOST),
                ENTERS SHORT_STUB("room") HOST_STUB
                " | h: there is no room for a jump at its entry");
}

Test(x86_64_host, stays_out_of_the_neighbours_windows)
{
    EXPECT_PLAN(START SHORT_EXIT "| g:" MOV1 "n:" SYSCALLS8 MOV2 "t:" MOV3 RET,
                "g: ENTER b8 01 00 00 00 jump n t: b8 03 00 00 00 EXIT c3 | " NO_ROOM_AT_EXIT);
}

Test(x86_64_host, holds_no_target)
{
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR(MOV2 "@pointer:" MOV3), NO_ROOM_AT_EXIT);
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR(MOV2 "loop:" MOV3 "75 ~loop"), NO_ROOM_AT_EXIT);
}

Test(x86_64_host, is_not_made_in_code_that_is_not_understood)
{
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR(HOST "@8:" JUMP_TO_RAX), NO_ROOM_AT_EXIT);
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR("@rseq:" HOST), NO_ROOM_AT_EXIT);
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR(HOST CALL(hook)) " . @data: @hook: hook: 00",
                NO_ROOM_AT_EXIT);
}

Test(x86_64_hop, may_land_in_another_frame)
{
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR("@8:" HOST), ENTERS SHORT_STUB("room") HOST_STUB);
    EXPECT_PLAN(START SHORT_EXIT NEIGHBOUR("0f 0b @8: room: cc*5"), ENTERS SHORT_STUB("room"));
}
