/* Each reason for leaving a function alone, but for a lack of room at an exit. */
#include "tests/unit/planner/x86_64.h"

#define EXPECT_REFUSED(code, reason) EXPECT_PLAN(START code, "f: " reason)

static char *repeated(const char *start, const char *piece, unsigned count, const char *end)
{
    GString *text = g_string_new(start);

    while (count-- > 0)
        g_string_append(text, piece);
    return g_string_free(g_string_append(text, end), false);
}

Test(x86_64_refusal, code_that_cannot_be_decoded)
{
    EXPECT_REFUSED("06 0f 0b", "its code cannot be decoded");
    EXPECT_REFUSED("b8 01 00 . 00 00", "its code cannot be decoded");
    EXPECT_REFUSED(BRANCH(cold) "0f 0b . cc | cold: 06", "its code cannot be decoded");
}

Test(x86_64_refusal, instructions_that_compilers_do_not_write)
{
#define UNUSUAL "it has an instruction that compilers do not write"
    EXPECT_REFUSED("fd 0f 0b", UNUSUAL);             /* std */
    EXPECT_REFUSED("f3 48 0f ae d0 0f 0b", UNUSUAL); /* wrfsbase */
    EXPECT_REFUSED("cb", UNUSUAL);                   /* a far return */
    EXPECT_REFUSED("48 cf", UNUSUAL);                /* iretq */
    EXPECT_REFUSED("64 ff 20", UNUSUAL);             /* jmp *%fs:(%rax) */
}

Test(x86_64_refusal, a_jump_into_an_instruction)
{
#define INTO "a jump leads into the middle of one of its instructions"
    EXPECT_REFUSED("74 ~in f0 in: 0f b1 17 0f 0b", INTO);
    EXPECT_REFUSED("f0 in: 0f b1 17 0f 0b | @skip:" CALL(in) "0f 0b", INTO);
}

Test(x86_64_refusal, data_among_the_instructions)
{
    EXPECT_REFUSED("8b 05 >number 0f 0b number: 90*4", "it has data among its instructions");
}

Test(x86_64_refusal, computed_addresses)
{
#define COMPUTED "addresses are computed within its code"
    EXPECT_REFUSED(LEA_RDX(base) "48 01 d0" JUMP_TO_RAX "base: 0f 0b", COMPUTED);
    EXPECT_REFUSED("@fixed: 48 05 $base" JUMP_TO_RAX "base: 0f 0b", COMPUTED);
    EXPECT_REFUSED(CALL(next) "next: 58 0f 0b", COMPUTED);
    /* A constant in an earlier function happens to be the same address. */
    EXPECT_PLAN("@fixed: @skip: b8 $base 0f 0b | g:" MOV1 "48 05 $base" JUMP_TO_RAX "base: 0f 0b",
                "g: " COMPUTED);
    /* Data holds it too, so it is the label of a plain computed goto. */
    EXPECT_PLAN(START "@8:" LEA_RDX(base) "ff e2 base: @pointer: 0f 0b", ENTERS);
}

Test(x86_64_refusal, code_that_nothing_leads_to)
{
#define UNREACHED "some of its code is reached in an unknown way"
    EXPECT_REFUSED(JUMP_TO_RAX MOV2 "0f 0b", UNREACHED);
    EXPECT_REFUSED("0f 0b 90 90" MOV2 "0f 0b", UNREACHED);
    EXPECT_PLAN(START "0f 0b 90 0f 0b cc", ENTERS);
}

Test(x86_64_refusal, an_indirect_jump_with_a_frame_and_no_labels)
{
    EXPECT_REFUSED("@8:" JUMP_TO_RAX, "it has an indirect jump whose targets are unknown");
    EXPECT_REFUSED("@?:" JUMP_TO_RAX, "it has an indirect jump whose targets are unknown");
}

Test(x86_64_refusal, running_on_into_the_next_function)
{
#define RUNS_ON "it runs on into the code that follows it"
    EXPECT_REFUSED("48 39 d1 72 ~g 90 90" CALLEE, RUNS_ON);
    EXPECT_PLAN("90*8" CALLEE, "f: " RUNS_ON);
    /* This is how __builtin_unreachable ends a function. */
    EXPECT_PLAN(START "@8:" MOV2 CALLEE, ENTERS);
}

Test(x86_64_refusal, going_on_in_another_function)
{
    EXPECT_PLAN("@pointer:" START "@8:" MOV2 "eb ~shared | g: @skip: @pointer:" MOV3 "shared: c3",
                "f: it goes on in the middle of another function");
}

Test(x86_64_refusal, a_restartable_sequence)
{
    EXPECT_REFUSED("@rseq: 0f 0b",
                   "it has a restartable sequence, which the kernel knows by address");
}

Test(x86_64_refusal, a_probe_stays_in_place)
{
    EXPECT_PLAN("90" MOV1 "body: 0f 0b", "f: ENTER 90 b8 01 00 00 00 jump body");
    EXPECT_PLAN("@probe: 90" MOV1 "0f 0b", "f: there is no room for a jump at its entry");
}

Test(x86_64_refusal, no_room_at_the_entry)
{
#define NO_ROOM_AT_ENTRY "f: there is no room for a jump at its entry"
    EXPECT_PLAN(RET, NO_ROOM_AT_ENTRY);
    EXPECT_PLAN(ENDBR "0f 0b", NO_ROOM_AT_ENTRY);
    EXPECT_PLAN("50 @8: ff d7 0f 0b . cc*16", NO_ROOM_AT_ENTRY);
    g_autofree char *text = repeated(START, BRANCH(f), 33, "0f 0b");
    EXPECT_PLAN(text, NO_ROOM_AT_ENTRY);
}

/* __morestack calls what follows the return. */
Test(x86_64_refusal, a_split_stack)
{
    EXPECT_PLAN("48 39 fc 73 ~body" CALL(g) RET "body:" MOV1 "0f 0b" CALLEE,
                "f: there is no room for a jump at one of its exits");
}

Test(x86_64_refusal, too_many_exits)
{
    g_autofree char *text = repeated(START, BRANCH(g), 8193, "0f 0b" CALLEE);

    EXPECT_PLAN(text, "f: it has too many exits");
}

Test(x86_64_refusal, too_many_hops)
{
#define HOPS_TO_G "@pointer: 75 00 @pointer: 31 c0" RET "@pointer: 0f 0b cc*5 "
    g_autofree char *most = repeated(START, HOPS_TO_G, 1024, ""),
                    *more = repeated(START, HOPS_TO_G, 1025, "");

    cr_expect(g_str_has_prefix(listing_of(EM_X86_64, most), ENTERS));
    EXPECT_PLAN(more, "f: there is no room for a jump at one of its exits");
}

Test(x86_64_refusal, too_many_jump_tables)
{
    g_autofree char *uses = repeated(START, LEA_RDX(table), 1100, "a: 0f 0b . @data: table:");
    g_autofree char *text = repeated(uses, " -a", 1100, "");

    EXPECT_PLAN(text, "f: the module has too many jump tables");
}

Test(x86_64_refusal, functions_that_only_a_symbol_tells_of)
{
    EXPECT_PLAN(START "0f 0b . g: @symbol:" RET, ENTERS " | g: it has no unwind table");
    EXPECT_PLAN("@symbol: @8:" MOV1 "0f 0b", "f: it does not start as a function does");
    EXPECT_PLAN(START "g: @symbol: 0f 0b", ENTERS " | body: it does not start as a function does");
}

Test(x86_64_refusal, another_processor)
{
    g_autoptr(GError) error = NULL;
    struct module_code *module = module_code_new(EM_RISCV);

    cr_expect_null(plan_for_code(module, &(struct plan_request){0}, &error));
    cr_expect_str_eq(error->message, "its code is for another processor");
    module_code_free(module);
}
