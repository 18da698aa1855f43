/* A stub calls a hook like this, as instrument/arch/aarch64/stub_hooks.h expects:
 *
 *     stp  x0, x30, [sp, #-16]!
 *     str  TARGET, [sp, #-16]!     only for STUB_HOOK_JUMP, whose hook removes it
 *     ldr  x0, FUNCTION
 *     adrp x30, HOOK
 *     ldr  x30, [x30, :lo12:HOOK]
 *     blr  x30
 *     ldp  x0, x30, [sp], #16
 *
 * Only the few instructions that matter to the planner are decoded. */
#include "planner/arch/architecture.h"

#include <stddef.h>

enum { SIZE = 4, PAGE_BITS = 12 };

enum { X0 = 0, X16 = 16, X17 = 17, X30 = 30, SP = 31, REGISTER_MASK = 31 };

#define BRANCH 0x14000000U
#define ADR 0x10000000U
#define ADRP 0x90000000U
#define LOAD_LITERAL 0x58000000U
#define IMMEDIATE_26 0x03ffffffU
#define IMMEDIATE_19 (0x7ffffU << 5)
#define IMMEDIATE_14 (0x3fffU << 5)

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);

    return (value ^ sign) - sign;
}

/* The distance in a field that counts instructions. */
static uint64_t distance_in(uint32_t word, uint32_t field)
{
    return sign_extended((word & field) >> __builtin_ctz(field),
                         (unsigned)__builtin_popcount(field)) *
           SIZE;
}

static uint32_t with_distance(uint32_t word, uint32_t field, uint32_t distance)
{
    return (word & ~field) | (distance / SIZE << __builtin_ctz(field) & field);
}

static bool is_test_and_branch(uint32_t word)
{
    return matches(word, 0x7e000000, 0x36000000);
}

static bool is_branch_on_flags(uint32_t word)
{
    return matches(word, 0xff000000, 0x54000000);
}

static uint32_t branch_field(uint32_t word)
{
    return is_test_and_branch(word) ? IMMEDIATE_14 : IMMEDIATE_19;
}

static enum instruction_kind kind_of_register_branch(uint32_t word)
{
    switch (word >> 21 & 7) {
    case 0:
        return CODE_INDIRECT_JUMP;
    case 1:
        return CODE_CALL;
    case 2:
        return CODE_RETURN;
    default:
        return CODE_TRAP;
    }
}

/* paciasp and pacibsp */
static bool signs_return_address(uint32_t word)
{
    return matches(word, 0xffffffbf, 0xd503233f);
}

/* For an instruction without a target. */
static enum instruction_kind kind_of(uint32_t word)
{
    if (word == 0xd503201f)
        return CODE_NO_OP;
    if (matches(word, 0xffffff3f, 0xd503241f) || signs_return_address(word))
        return CODE_LANDING; /* bti */
    if (matches(word, 0xfe1f0000, 0xd61f0000))
        return kind_of_register_branch(word);
    if (matches(word, 0xffe0001f, 0xd4200000) || matches(word, 0xffff0000, 0))
        return CODE_TRAP; /* brk; udf */
    if (matches(word, 0xff000000, 0xd4000000))
        return CODE_PINNED; /* svc and its relatives */
    if (matches(word, 0x3fc00000, 0x08400000))
        return CODE_PLAIN; /* an exclusive load, whose store would fail after a hook */
    if (matches(word, 0x0a000000, 0x08000000) && (word >> 5 & REGISTER_MASK) != SP)
        return CODE_MAY_FAULT; /* a load or a store */
    return CODE_PLAIN;
}

static enum instruction_hazard hazard_of(uint32_t word)
{
    if (matches(word, 0xffffffe0, 0xd51bd040))
        return HAZARD_STATE; /* msr tpidr_el0 */
    if (matches(word, 0x1e000000, 0x04000000) || matches(word, 0x9e000000, 0x80000000))
        return HAZARD_SCALABLE; /* SVE; SME */
    return HAZARD_NONE;
}

static void set_branch(struct decoded_instruction *instruction, enum instruction_kind kind,
                       uint32_t field)
{
    instruction->kind = (uint8_t)kind;
    instruction_set_target(instruction, TARGET_CODE,
                           instruction->address + distance_in(word_at(instruction->bytes), field));
}

static bool is_address_of_page(uint32_t word)
{
    return matches(word, 0x9f000000, ADRP);
}

/* What adr or adrp computes. */
static uint64_t address_in(uint32_t word, uint64_t address)
{
    const uint64_t amount = sign_extended((word & IMMEDIATE_19) >> 3 | (word >> 29 & 3), 21);

    return is_address_of_page(word) ? ((address >> PAGE_BITS) + amount) << PAGE_BITS
                                    : address + amount;
}

static bool decode(struct decoded_instruction *instruction, size_t available)
{
    if (available < SIZE || instruction->address % SIZE != 0)
        return false;
    const uint32_t word = word_at(instruction->bytes), address = instruction->address;

    *instruction =
        (struct decoded_instruction){instruction->bytes, address, SIZE, (uint8_t)kind_of(word),
                                     .hazard = (uint8_t)hazard_of(word)};
    if (matches(word, 0x7c000000, BRANCH)) {
        set_branch(instruction, word >> 31 ? CODE_CALL : CODE_JUMP, IMMEDIATE_26);
    } else if (is_branch_on_flags(word)) {
        /* The conditions "always" and "never" both mean always. */
        set_branch(instruction, (word & 0xe) == 0xe ? CODE_JUMP : CODE_BRANCH, IMMEDIATE_19);
    } else if (matches(word, 0x7c000000, 0x34000000)) { /* cbz, tbz and their opposites */
        set_branch(instruction, CODE_BRANCH, branch_field(word));
    } else if (matches(word, 0x7c000000, 0x74000000)) { /* cb<cc>, which compares and branches */
        set_branch(instruction, CODE_PINNED, 0x1ffU << 5);
    } else if (matches(word, 0x3b000000, 0x18000000)) { /* a load of a literal */
        instruction->kind = CODE_PINNED;
        instruction_set_target(instruction, TARGET_MEMORY,
                               address + distance_in(word, IMMEDIATE_19));
    } else if (matches(word, 0x9f000000, ADR)) {
        instruction_set_target(instruction, TARGET_ADDRESS, address_in(word, address));
    }
    return true;
}

static void encode_jump(uint8_t *bytes, enum jump_form form, size_t size, uint32_t distance)
{
    (void)form;
    const uint32_t word = with_distance(BRANCH, IMMEDIATE_26, distance);

    memcpy(bytes, &word, size);
}

/* Writes an instruction whose field leads to an offset in the plan. */
static void put_relative(struct plan_writer *writer, uint32_t word, uint32_t field, uint32_t offset)
{
    buffer_put_32(&writer->stubs, with_distance(word, field, offset - stub_offset(writer)));
}

static void load_hook(struct plan_writer *writer, enum stub_hook hook, uint32_t into)
{
    const uint32_t pages = -(stub_offset(writer) >> PAGE_BITS);
    const uint32_t slot = offsetof(struct plan_header, hooks) / sizeof(uint64_t) + hook;

    buffer_put_32(&writer->stubs, ADRP | (pages & 3) << 29 | (pages << 3 & IMMEDIATE_19) | into);
    buffer_put_32(&writer->stubs, 0xf9400000 | slot << 10 | into << 5 | into); /* ldr */
}

static void call_hook(struct plan_writer *writer, const struct hook_call *call)
{
    const struct stub_state saved = {call->site->address, 16, true};

    buffer_put_32(&writer->stubs, 0xa9bf7be0); /* stp x0, x30, [sp, #-16]! */
    stub_describe(writer, saved);
    if (call->hook == STUB_HOOK_JUMP) {
        const uint32_t target = word_at(call->site->bytes) >> 5 & REGISTER_MASK;
        buffer_put_32(&writer->stubs, 0xf81f0fe0 | target); /* str target, [sp, #-16]! */
        stub_describe(writer, (struct stub_state){saved.address, 32, true});
    }
    put_relative(writer, (hook_takes_record(call->hook) ? ADR : LOAD_LITERAL) | X0, IMMEDIATE_19,
                 call->record);
    load_hook(writer, call->hook, X30);
    buffer_put_32(&writer->stubs, 0xd63f03c0); /* blr x30 */
    stub_describe(writer, saved);
    buffer_put_32(&writer->stubs, 0xa8c17be0); /* ldp x0, x30, [sp], #16 */
    stub_describe(writer, (struct stub_state){saved.address});
}

/* Any call may change x16 and x17. */
static void detour(struct plan_writer *writer, uint32_t record, uint32_t entry,
                   const struct decoded_instruction *landing)
{
    (void)entry;
    if (landing && signs_return_address(word_at(landing->bytes)))
        buffer_put_32(&writer->stubs, word_at(landing->bytes) | 0x80); /* autiasp or autibsp */
    put_relative(writer, ADR | X17, IMMEDIATE_19, record);
    load_hook(writer, STUB_HOOK_DETOUR, X16);
    buffer_put_32(&writer->stubs, 0xd61f0200); /* br x16 */
}

/* An address is loaded from a literal, since adr reaches only 1 MiB. */
static void copy(struct plan_writer *writer, const struct decoded_instruction *instruction)
{
    const uint32_t word = word_at(instruction->bytes);

    if (!matches(word, 0x1f000000, ADR)) {
        buffer_put_32(&writer->stubs, word);
        return;
    }
    buffer_put_32(&writer->stubs,
                  with_distance(LOAD_LITERAL | (word & REGISTER_MASK), IMMEDIATE_19, 2 * SIZE));
    buffer_put_32(&writer->stubs, with_distance(BRANCH, IMMEDIATE_26, SIZE + sizeof(uint64_t)));
    buffer_put_address(&writer->stubs, address_in(word, instruction->address));
}

static void begin_skip(struct plan_writer *writer, const struct decoded_instruction *branch)
{
    const uint32_t word = word_at(branch->bytes);

    buffer_put_32(&writer->stubs, word ^ (is_branch_on_flags(word) ? 1 : 1 << 24));
}

static void end_skip(uint8_t *skip, uint32_t distance)
{
    const uint32_t word = with_distance(word_at(skip), branch_field(word_at(skip)), distance);

    memcpy(skip, &word, sizeof word);
}

/* x16 stands for the address, since x30 must keep its own rule, and no unwinder has to know of a
 * register for the program counter. A landing pad expects nothing in x16. */
const struct architecture *architecture_aarch64(void)
{
    static const struct architecture AARCH64 = {
        .frame_format = {SP, X16, X30, .is_signal_frame = true},
        .jump_size = SIZE,
        .needs_record = true,
        .decode = decode,
        .use_of = register_use_aarch64,
        .encode_jump = encode_jump,
        .call_hook = call_hook,
        .detour = detour,
        .copy = copy,
        .begin_skip = begin_skip,
        .end_skip = end_skip,
    };

    return &AARCH64;
}
