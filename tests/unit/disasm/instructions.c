#include "manager/arch/x86_64/instructions.h"

#include <criterion/criterion.h>
#include <string.h>

enum { AT = 0x1000 };
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12 };

#define BIT(number) (1U << (number))
#define ONE(...) decode_one((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define COUNT(...) count((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Returns -1 if the bytes are refused. */
static int count(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct instruction));

    return instructions_decode(bytes, size, AT, all) ? (int)all->len : -1;
}

static struct instruction decode_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct instruction));

    cr_assert(instructions_decode(bytes, size, AT, all));
    cr_assert_eq(all->len, 1);
    cr_assert_eq(g_array_index(all, struct instruction, 0).size, size);
    return g_array_index(all, struct instruction, 0);
}

static bool has_source(struct instruction instruction, enum operand_kind kind, uint64_t address)
{
    return instruction.source.kind == kind && instruction.source.address == address;
}

Test(instructions, a_patched_call_has_the_same_length_and_no_effect)
{
    static const struct {
        uint8_t size, opcode_at, bytes[8];
    } CALLS[] = {
        {5, 0, {0xe8, 1, 2, 3, 4}},             /* call rel32 */
        {6, 1, {0x48, 0xe8, 1, 2, 3, 4}},       /* the same after a REX prefix */
        {6, 0, {0xff, 0x15, 1, 2, 3, 4}},       /* call *slot(%rip) */
        {2, 0, {0xff, 0xd3}},                   /* call *%rbx */
        {3, 1, {0x41, 0xff, 0xd4}},             /* call *%r12 */
        {7, 0, {0xff, 0x14, 0xc5, 1, 2, 3, 4}}, /* call *table(,%rax,8) */
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CALLS); i++) {
        const unsigned size = CALLS[i].size, at = CALLS[i].opcode_at;
        const struct hook_site site = decode_one(CALLS[i].bytes, size).site;
        uint8_t patched[8];

        cr_assert_eq(site.address, AT + at, "call %zu", i);
        cr_assert_eq(site.opcode, CALLS[i].bytes[at]);
        cr_assert_eq(site.operand_size, MIN(size - at - 1, sizeof site.operand));
        cr_assert_arr_eq(site.operand, CALLS[i].bytes + at + 1, site.operand_size);
        memcpy(patched, CALLS[i].bytes, size);
        patched[at] = site.idle_opcode;
        const struct instruction idle = decode_one(patched, size);
        cr_assert(idle.flow == FLOW_ON && idle.overwritten == 0, "call %zu", i);
        cr_assert_eq(site.idle_opcode, site.opcode == 0xe8 ? 0xa9 : 0x85, "a test stores nothing");
    }
}

Test(instructions, a_patched_tail_jump_returns)
{
    cr_expect_eq(ONE(0xe9, 1, 2, 3, 4).site.idle_opcode, 0xc3);
    cr_expect_eq(ONE(0xff, 0x25, 1, 2, 3, 4).site.idle_opcode, 0xc3);
    cr_expect_eq(ONE(0x41, 0xff, 0xe4).site.idle_opcode, 0xc3);
    cr_expect_eq(ONE(0x41, 0xff, 0xe4).site.address, AT + 1);
}

Test(instructions, other_forms_are_never_patched)
{
    cr_expect_eq(ONE(0xeb, 1).site.idle_opcode, 0, "a short jump");
    cr_expect_eq(ONE(0x0f, 0x85, 1, 2, 3, 4).site.idle_opcode, 0, "a conditional jump");
    cr_expect_eq(ONE(0x67, 0xe8, 1, 2, 3, 4).site.idle_opcode, 0, "addr32");
    cr_expect_eq(ONE(0xf2, 0xe9, 1, 2, 3, 4).site.idle_opcode, 0, "bnd");
    cr_expect_eq(ONE(0x3e, 0xff, 0xd0).site.idle_opcode, 0, "notrack");
    cr_expect_eq(ONE(0x66, 0x66, 0x48, 0xe8, 1, 2, 3, 4).site.idle_opcode, 0, "padded for TLS");
    cr_expect_eq(ONE(0xff, 0x35, 1, 2, 3, 4).site.idle_opcode, 0, "a push, with a call's opcode");
    cr_expect_eq(ONE(0xb8, 0xe8, 0xe8, 0xe8, 0xe8).site.idle_opcode, 0, "a constant");
}

Test(instructions, control_flow)
{
    cr_expect_eq(ONE(0xe8, 0, 0, 0, 0).flow, FLOW_CALL);
    cr_expect_eq(ONE(0xeb, 0).flow, FLOW_JUMP);
    cr_expect_eq(ONE(0x74, 0).flow, FLOW_BRANCH);
    cr_expect_eq(ONE(0xe2, 0).flow, FLOW_BRANCH, "loop");
    cr_expect_eq(ONE(0xe3, 0).flow, FLOW_BRANCH, "jrcxz");
    cr_expect_eq(ONE(0xc3).flow, FLOW_END);
    cr_expect_eq(ONE(0x0f, 0x0b).flow, FLOW_END, "ud2");
    cr_expect_eq(ONE(0xcc).flow, FLOW_PADDING);
    cr_expect_eq(ONE(0x66, 0x0f, 0x1f, 0x44, 0, 0).flow, FLOW_PADDING);
    cr_expect(has_source(ONE(0x74, 0xfe), OPERAND_CONSTANT, AT));
    cr_expect(has_source(ONE(0xe8, 0x10, 0, 0, 0), OPERAND_CONSTANT, AT + 0x15));
    cr_expect(has_source(ONE(0xff, 0x25, 0xf0, 0xff, 0xff, 0xff), OPERAND_SLOT, AT - 10));
    cr_expect(has_source(ONE(0xff, 0x24, 0xc5, 0, 0x20, 0, 0), OPERAND_TABLE, 0x2000));
}

Test(instructions, sources_of_assignments)
{
    cr_expect(has_source(ONE(0x48, 0x8d, 0x3d, 9, 0, 0, 0), OPERAND_CONSTANT, AT + 16));
    cr_expect(has_source(ONE(0xbf, 0, 0x20, 0, 0), OPERAND_CONSTANT, 0x2000));
    cr_expect(has_source(ONE(0x48, 0x8b, 0x3d, 9, 0, 0, 0), OPERAND_SLOT, AT + 16));
    cr_expect(has_source(ONE(0x64, 0x48, 0x8b, 0x3d, 9, 0, 0, 0), OPERAND_OTHER, 0), "via %%fs");
    cr_expect(has_source(ONE(0x48, 0x8b, 0x7d, 0xf8), OPERAND_OTHER, 0), "from the stack");
    cr_expect(has_source(ONE(0x48, 0x8d, 0x3c, 0x82), OPERAND_OTHER, 0), "a computed address");

    const struct instruction copy = ONE(0x4c, 0x89, 0xe7), offset = ONE(0x48, 0x63, 0x04, 0x8a);
    cr_expect(copy.source.kind == OPERAND_REGISTER && copy.source.base == R12);
    cr_expect(copy.destination == RDI && !copy.adds);
    cr_expect(offset.source.kind == OPERAND_OFFSET_TABLE && offset.source.base == RDX);
    cr_expect(ONE(0x48, 0x01, 0xd0).adds);
}

Test(instructions, a_partial_write_is_no_assignment)
{
    const struct instruction partial[] = {
        ONE(0x89, 0xdf),             /* mov %ebx, %edi */
        ONE(0x8b, 0x3d, 1, 0, 0, 0), /* mov slot(%rip), %edi */
        ONE(0x66, 0xbf, 1, 2),       /* mov $0x201, %di */
        ONE(0x40, 0xb7, 1),          /* mov $1, %dil */
        ONE(0x48, 0x0f, 0x44, 0xfb), /* cmove %rbx, %rdi */
    };

    for (size_t i = 0; i < G_N_ELEMENTS(partial); i++)
        cr_expect(partial[i].destination == NO_REGISTER && partial[i].overwritten == BIT(RDI),
                  "instruction %zu", i);
}

Test(instructions, hidden_writes_count)
{
    const unsigned caller_saved = BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI) | BIT(R8) |
                                  BIT(R9) | BIT(R10) | BIT(R11);

    cr_expect_eq(ONE(0xe8, 0, 0, 0, 0).overwritten, caller_saved | BIT(RSP));
    cr_expect_eq(ONE(0x0f, 0x05).overwritten, caller_saved, "syscall");
    cr_expect_eq(ONE(0xf3, 0xaa).overwritten, BIT(RCX) | BIT(RDI), "rep stosb");
    cr_expect_eq(ONE(0x0f, 0xa2).overwritten, BIT(RAX) | BIT(RBX) | BIT(RCX) | BIT(RDX), "cpuid");
    cr_expect_eq(ONE(0x48, 0x87, 0xdf).overwritten, BIT(RBX) | BIT(RDI), "xchg");
    cr_expect_eq(ONE(0x5b).overwritten, BIT(RBX) | BIT(RSP), "pop");
    cr_expect_eq(ONE(0xb7, 1).overwritten, BIT(RBX), "%%bh, which has the number of %%dil");
    cr_expect_eq(ONE(0x66, 0x0f, 0xef, 0xff).overwritten, 0, "%%xmm7");
}

Test(instructions, the_end_of_the_bytes)
{
    cr_expect_eq(COUNT(0x90, 0xc3, 0, 0, 0), 2, "zeros that a linker left");
    cr_expect_eq(COUNT(0xb8, 0, 0, 0, 0), 1, "zeros in an operand");
    cr_expect_eq(COUNT(0x90, 0xe8, 1, 2), -1, "an instruction that is cut off");
    cr_expect_eq(COUNT(0x90, 0x06, 0xc3), -1, "an invalid opcode");
    cr_expect_eq(count(NULL, 0), 0);
}
