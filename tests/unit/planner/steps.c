#include "tests/unit/planner/steps.h"

#include <stddef.h>
#include <string.h>

#include "config.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>

static enum step_flow flow_of(const ZydisDecodedInstruction *raw)
{
    if (raw->mnemonic == ZYDIS_MNEMONIC_JMP)
        return raw->raw.imm[0].is_relative ? STEP_JUMP : STEP_INDIRECT_JUMP;
    if (raw->mnemonic == ZYDIS_MNEMONIC_CALL)
        return STEP_CALL;
    if (raw->mnemonic == ZYDIS_MNEMONIC_RET)
        return STEP_RETURN;
    if (raw->mnemonic == ZYDIS_MNEMONIC_HLT ||
        (raw->mnemonic >= ZYDIS_MNEMONIC_UD0 && raw->mnemonic <= ZYDIS_MNEMONIC_UD2))
        return STEP_TRAP;
    return raw->raw.imm[0].is_relative ? STEP_BRANCH : STEP_ON;
}

static struct step decode_x86_64(struct byte_cursor bytes, uint64_t address)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction raw;
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes.next, bytes_left(&bytes), &raw, operands)))
        return (struct step){0};
    struct step step = {raw.length, flow_of(&raw),
                        raw.mnemonic == ZYDIS_MNEMONIC_NOP || raw.mnemonic == ZYDIS_MNEMONIC_INT3,
                        .shape_size = raw.length};
    memcpy(step.shape, bytes.next, raw.length);
    for (const ZydisDecodedOperand *operand = operands; operand < operands + raw.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
            step.goes_to_target = true;
            step.target = address + raw.length + operand->imm.value.u;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   (operand->mem.base == ZYDIS_REGISTER_RIP ||
                    operand->mem.base == ZYDIS_REGISTER_EIP)) {
            step.uses_target = true;
            step.computes_target = raw.mnemonic == ZYDIS_MNEMONIC_LEA;
            step.target = address + raw.length + (uint64_t)operand->mem.disp.value;
            step.field = raw.raw.disp.offset;
            memset(step.shape + step.field, 0, 4);
        }
    }
    if (step.flow == STEP_BRANCH) {
        step.shape[0] = (raw.opcode & 0xf0) == 0x80 ? raw.opcode - 0x10 : raw.opcode;
        step.shape_size = 1;
    }
    return step;
}
#else
static struct step decode_x86_64(struct byte_cursor bytes G_GNUC_UNUSED,
                                 uint64_t address G_GNUC_UNUSED)
{
    return (struct step){0};
}
#endif

/* Takes a signed field out of an instruction. */
static uint64_t take_field(uint32_t *word, unsigned low, unsigned bits)
{
    const int32_t value = (int32_t)(*word << (32 - low - bits)) >> (32 - bits);

    *word &= ~(((1U << bits) - 1) << low);
    return (uint64_t)(int64_t)value;
}

static struct step going_to(enum step_flow flow, uint64_t target)
{
    return (struct step){4, flow, .goes_to_target = true, .target = target};
}

static struct step decode_word(uint32_t *word, uint64_t address)
{
    static const enum step_flow BY_REGISTER[8] = {STEP_INDIRECT_JUMP, STEP_CALL, STEP_RETURN,
                                                  STEP_TRAP,          STEP_TRAP, STEP_TRAP,
                                                  STEP_TRAP,          STEP_TRAP};
    const uint32_t top = *word >> 24;

    if ((top & 0x7c) == 0x14)
        return going_to(top & 0x80 ? STEP_CALL : STEP_JUMP, address + 4 * take_field(word, 0, 26));
    if (top == 0x54 && (*word & 15) >= 14)
        return going_to(STEP_JUMP, address + 4 * take_field(word, 5, 19));
    if (top == 0x54 || (top & 0x7c) == 0x34)
        return going_to(STEP_BRANCH, address + 4 * take_field(word, 5, top & 2 ? 14 : 19));
    if ((top & 0xfe) == 0xd6 && (*word >> 16 & 31) == 31)
        return (struct step){4, BY_REGISTER[*word >> 21 & 7]};
    if ((top & 0x3b) == 0x18) /* a load of a literal */
        return (struct step){4, .uses_target = true,
                             .target = address + 4 * take_field(word, 5, 19)};
    if ((top & 0x1f) != 0x10)
        return (struct step){
            4, *word >> 16 == 0 || (*word & 0xffe0001f) == 0xd4200000 ? STEP_TRAP : STEP_ON,
            *word == 0xd503201f};
    const uint64_t amount = 4 * take_field(word, 5, 19) + (top >> 5 & 3);
    *word &= 0x1000001f; /* adr and adrp have one shape */
    return (struct step){4, .uses_target = true, .computes_target = true,
                         .target =
                             top & 0x80 ? (address / 4096 + amount) * 4096 : address + amount};
}

static struct step decode_aarch64(struct byte_cursor bytes, uint64_t address, bool is_stub)
{
    if (bytes_left(&bytes) < 4 || address % 4 != 0)
        return (struct step){0};
    uint32_t word = (uint32_t)bytes_fixed(&bytes, 4);
    struct step step = decode_word(&word, address);

    /* ldr xN, 1f; b 2f; 1: .quad ADDRESS; 2: */
    if (is_stub && word >> 5 << 5 == 0x58000000 && step.target == address + 8 &&
        bytes_fixed(&bytes, 4) == 0x14000003) {
        step = (struct step){16, .uses_target = true, .computes_target = true,
                             .target = bytes_fixed(&bytes, 8) - LOAD_BIAS};
        word = 0x10000000 | (word & 31);
    }
    memcpy(step.shape, &word, step.shape_size = sizeof word);
    return step;
}

struct step step_decode(const struct loaded_plan *plan, struct byte_cursor bytes, uint64_t address)
{
    return plan->module->machine == EM_AARCH64
               ? decode_aarch64(bytes, address, is_in_stubs(plan, address))
               : decode_x86_64(bytes, address);
}

struct step step_at(const struct loaded_plan *plan, uint64_t address)
{
    return step_decode(plan, loaded_plan_at(plan, address), address);
}

struct step step_of_patch(const struct loaded_plan *plan, const struct plan_patch *patch)
{
    return step_decode(plan,
                       (struct byte_cursor){patch->replacement, patch->replacement + patch->size},
                       patch->address);
}

bool step_goes_on(const struct step *step)
{
    return step->flow == STEP_ON || step->flow == STEP_BRANCH || step->flow == STEP_CALL;
}

bool step_is_copy(const struct step *a, const struct step *b)
{
    return a->target == b->target && a->shape_size == b->shape_size &&
           memcmp(a->shape, b->shape, a->shape_size) == 0;
}

bool step_is_opposite(const struct step *a, const struct step *b)
{
    const bool tests_register = a->shape_size == 4 && a->shape[3] != 0x54;
    struct step opposite = *a;

    opposite.shape[tests_register ? 3 : 0] ^= 1;
    opposite.target = b->target;
    return b->flow == STEP_BRANCH && (a->shape_size == 4 || a->shape[0] >> 4 == 7) &&
           step_is_copy(&opposite, b);
}

struct hook_reader {
    const struct loaded_plan *plan;
    struct hook_steps *steps;
    uint64_t next;
    struct step last;
};

/* Takes the next instruction if its first `size` bytes have that shape. Before it, the stub has
 * taken `stack_bytes`. */
static bool take(struct hook_reader *reader, uint64_t shape, size_t size, int64_t stack_bytes)
{
    struct hook_steps *steps = reader->steps;

    reader->last = step_at(reader->plan, reader->next);
    if (!reader->last.size || memcmp(reader->last.shape, &shape, size) != 0)
        return false;
    steps->states[steps->count++] = (struct unwind_state){
        reader->next, stack_bytes, reader->plan->module->machine == EM_AARCH64 && stack_bytes > 0};
    steps->size += reader->last.size;
    reader->next += reader->last.size;
    return true;
}

static void read_record(const struct hook_reader *reader)
{
    struct byte_cursor record = loaded_plan_at(reader->plan, reader->last.target);

    reader->steps->function = bytes_fixed(&record, 8) - LOAD_BIAS;
    for (struct code_range *part = reader->steps->parts;
         part < reader->steps->parts + PLAN_FUNCTION_PARTS; part++) {
        part->start = (uint32_t)bytes_fixed(&record, 4);
        part->end = (uint32_t)bytes_fixed(&record, 4);
    }
}

/* Only STUB_HOOK_JUMP takes a target from the stack. */
static bool choose_hook(const struct hook_reader *reader, uint64_t slot)
{
    const uint64_t offset = slot - reader->plan->area - offsetof(struct plan_header, hooks);

    reader->steps->hook = (enum stub_hook)(offset / 8);
    return offset % 8 == 0 && offset / 8 < STUB_HOOKS &&
           (reader->steps->hook == STUB_HOOK_JUMP) == (reader->steps->push != 0);
}

static bool read_hook_x86_64(struct hook_reader *reader)
{
    enum { LEA_RSP = 0x24648d48, PUSH_RDI = 0x57, LEA_RDI = 0x3d8d48, CALL_SLOT = 0x15ff };
    struct hook_steps *steps = reader->steps;

    if (!take(reader, LEA_RSP, 4, 0))
        return false;
    const int32_t lowered = -(int8_t)reader->last.shape[4];
    steps->frame_bytes = 128 - lowered;
    steps->states[0].stack_bytes = steps->frame_bytes ? 8 : 0;
    int64_t depth = steps->states[0].stack_bytes + lowered;
    if (step_at(reader->plan, reader->next).shape[0] != PUSH_RDI) {
        steps->push = reader->next;
        take(reader, 0, 0, depth);
        depth += 8;
    }
    if (!take(reader, PUSH_RDI, 1, depth) || !take(reader, LEA_RDI, 3, depth + 8))
        return false;
    steps->function = reader->last.target;
    if (steps->push)
        read_record(reader);
    if (!take(reader, CALL_SLOT, 2, depth + 8) || !choose_hook(reader, reader->last.target))
        return false;
    return !steps->frame_bytes ||
           take(reader, LEA_RSP | (uint64_t)(uint8_t)-steps->frame_bytes << 32, 5,
                8 - steps->frame_bytes);
}

static bool read_hook_aarch64(struct hook_reader *reader)
{
    if (!take(reader, 0xa9bf7be0, 4, 0)) /* stp x0, x30, [sp, #-16]! */
        return false;
    const uint32_t target = step_at(reader->plan, reader->next).shape[0] & 31U;
    if (take(reader, 0xf81f0fe0 | target, 4, 16)) /* str xN, [sp, #-16]! */
        reader->steps->push = reader->next - 4;
    const int64_t depth = reader->steps->push ? 32 : 16;
    if (!take(reader, reader->steps->push ? 0x10000000 : 0x58000000, 4, depth)) /* adr or ldr x0 */
        return false;
    read_record(reader);
    if (!take(reader, 0x1000001e, 4, depth)) /* adrp x30 */
        return false;
    const uint64_t page = reader->last.target;
    struct byte_cursor load = loaded_plan_at(reader->plan, reader->next);
    const uint64_t slot = bytes_fixed(&load, 4) >> 10 & 0xfff;
    return take(reader, 0xf94003de | slot << 10, 4, depth) && /* ldr x30, [x30, ...] */
           choose_hook(reader, page + 8 * slot) &&
           take(reader, 0xd63f03c0, 4, depth) && /* blr x30 */
           take(reader, 0xa8c17be0, 4, 16);      /* ldp x0, x30, [sp], #16 */
}

bool hook_steps_at(const struct loaded_plan *plan, uint64_t address, struct hook_steps *steps)
{
    struct hook_reader reader = {plan, steps, address};

    *steps = (struct hook_steps){0};
    return plan->module->machine == EM_AARCH64 ? read_hook_aarch64(&reader)
                                               : read_hook_x86_64(&reader);
}
