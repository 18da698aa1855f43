/* A stub calls a hook like this, as instrument/arch/x86_64/stub_hooks.h expects:
 *
 *     lea  -128(%rsp), %rsp      past the red zone, and without changing the flags
 *     push TARGET                only for STUB_HOOK_JUMP
 *     push %rdi
 *     lea  FUNCTION(%rip), %rdi
 *     call *HOOK(%rip)           it restores %rdi and %rsp as it returns */
#include "planner/arch/architecture.h"

#include "config.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/hash.h"

enum { JUMP_SIZE = 5, HOP_SIZE = 2, RED_ZONE = 128, WORD = 8 };

enum {
    OPCODE_ADDRESS_SIZE = 0x67, /* a prefix that a direct call ignores */
    OPCODE_SHORT_BRANCH = 0x70,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_HOP = 0xeb,
    OPCODE_INDIRECT = 0xff, /* the ModRM byte then chooses one of the next three */
    INDIRECT_CALL = 2 << 3,
    INDIRECT_JUMP = 4 << 3,
    INDIRECT_PUSH = 6 << 3,
    INDIRECT_MASK = 7 << 3,
};

/* Values of ModRM's and SIB's fields. */
enum { MOD_DISPLACEMENT_32 = 2, MOD_REGISTER = 3, RM_SIB = 4, RM_RIP = 5, BASE_RSP = 4 };

/* Zydis takes most of the planner's time, and a few bytes settle all that matters of most
 * instructions. So those are remembered, for all threads. */
enum { KEY_BYTES = 3, KNOWN_BITS = 14 };

struct known_instruction {
    uint32_t key : 8 * KEY_BYTES, size : 4, kind : 4;
};

static _Atomic struct known_instruction known_instructions[1 << KNOWN_BITS];

static ZydisDecoder decoder;

static bool decode_raw(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *raw)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, raw));
}

static bool is_rip_relative(const ZydisDecodedInstruction *raw)
{
    return raw->attributes & ZYDIS_ATTRIB_HAS_MODRM && raw->raw.modrm.mod == 0 &&
           raw->raw.modrm.rm == RM_RIP && raw->raw.disp.size == 32;
}

/* Compilers put only hints before a jump or a call: REX, bnd, notrack, and those of prediction. */
static bool has_unusual_prefix(const ZydisDecodedInstruction *raw)
{
    for (unsigned i = 0; i < raw->raw.prefix_count; i++) {
        const uint8_t prefix = raw->raw.prefixes[i].value;
        if ((prefix & 0xf0) != 0x40 && prefix != 0xf2 && prefix != 0x3e && prefix != 0x2e)
            return true;
    }
    return false;
}

static bool is_conditional_jump(const ZydisDecodedInstruction *raw)
{
    return (raw->opcode & 0xf0) == (raw->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70);
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return CODE_NO_OP;
    case ZYDIS_MNEMONIC_INT3:
        return CODE_BREAKPOINT;
    case ZYDIS_MNEMONIC_CALL:
        return CODE_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return raw->raw.imm[0].is_relative ? CODE_JUMP : CODE_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return CODE_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return CODE_TRAP;
    case ZYDIS_MNEMONIC_ENDBR64:
        return CODE_LANDING;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_INT:
        return CODE_PINNED;
    default:
        /* loop, jrcxz and xbegin have no opposite. */
        if (raw->raw.imm[0].is_relative)
            return is_conditional_jump(raw) ? CODE_BRANCH : CODE_PINNED;
        return CODE_PLAIN;
    }
}

static bool changes_state(const ZydisDecodedInstruction *raw, enum instruction_kind kind)
{
    if (kind == CODE_JUMP || kind == CODE_INDIRECT_JUMP || kind == CODE_BRANCH)
        return raw->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || has_unusual_prefix(raw);
    return raw->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || raw->mnemonic == ZYDIS_MNEMONIC_STD ||
           raw->mnemonic == ZYDIS_MNEMONIC_WRFSBASE || raw->mnemonic == ZYDIS_MNEMONIC_IRETQ;
}

static void interpret(struct decoded_instruction *instruction, const ZydisDecodedInstruction *raw)
{
    const uint64_t next = (uint64_t)instruction->address + raw->length;
    const enum instruction_kind kind = kind_of(raw);

    *instruction = (struct decoded_instruction){
        instruction->bytes, instruction->address, raw->length, (uint8_t)kind,
        .hazard = changes_state(raw, kind) ? HAZARD_STATE : HAZARD_NONE};
    if (raw->raw.imm[0].is_relative)
        instruction_set_target(instruction, TARGET_CODE, next + (uint64_t)raw->raw.imm[0].value.s);
    else if (is_rip_relative(raw))
        instruction_set_target(instruction,
                               raw->mnemonic == ZYDIS_MNEMONIC_LEA ? TARGET_ADDRESS : TARGET_MEMORY,
                               next + (uint64_t)raw->raw.disp.value);
    else if (raw->raw.imm[0].size >= 32)
        instruction_set_target(instruction, TARGET_CONSTANT, raw->raw.imm[0].value.u);
    else if (raw->mnemonic == ZYDIS_MNEMONIC_LEA && raw->raw.disp.size == 32)
        instruction_set_target(instruction, TARGET_CONSTANT, (uint64_t)raw->raw.disp.value);
    if (is_rip_relative(raw) && raw->raw.imm[0].size == 32)
        instruction->constant = (uint32_t)raw->raw.imm[0].value.u;
}

/* Whether all after the key is a displacement or a constant that is too small for an address.
 * 3DNow! has its opcode last. */
static bool is_settled_by_key(const ZydisDecodedInstruction *raw)
{
    const unsigned operand_bits = raw->raw.disp.size + raw->raw.imm[0].size;

    return raw->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && !raw->raw.imm[0].is_relative &&
           operand_bits < 32 && raw->length - operand_bits / 8 <= KEY_BYTES;
}

static bool decode(struct decoded_instruction *instruction, size_t available)
{
    const uint8_t *bytes = instruction->bytes;
    const bool has_key = available >= KEY_BYTES;
    const uint32_t key = has_key ? (uint32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16) : 0;
    _Atomic struct known_instruction *place = &known_instructions[hash_index_32(key, KNOWN_BITS)];
    const struct known_instruction known = atomic_load_explicit(place, memory_order_relaxed);
    ZydisDecodedInstruction raw;

    if (has_key && known.key == key && known.size > 0 && known.size <= available) {
        *instruction =
            (struct decoded_instruction){bytes, instruction->address, known.size, known.kind};
        return true;
    }
    if (!decode_raw(bytes, available, &raw))
        return false;
    interpret(instruction, &raw);
    if (has_key && instruction->hazard == HAZARD_NONE && is_settled_by_key(&raw))
        atomic_store_explicit(
            place,
            ((struct known_instruction){key & 0xffffff, raw.length & 15U, instruction->kind & 15U}),
            memory_order_relaxed);
    return true;
}

static void encode_jump(uint8_t *bytes, enum jump_form form, size_t size, uint32_t distance)
{
    const uint32_t displacement = distance - (uint32_t)size;

    if (form == FORM_HOP) {
        bytes[0] = OPCODE_HOP;
        bytes[1] = (uint8_t)displacement;
        return;
    }
    memset(bytes, OPCODE_ADDRESS_SIZE, size - JUMP_SIZE);
    bytes[size - JUMP_SIZE] = form == FORM_CALL ? OPCODE_CALL : OPCODE_JUMP;
    memcpy(bytes + size - sizeof displacement, &displacement, sizeof displacement);
}

/* Ends an instruction with the displacement to an offset in the plan. */
static void put_displacement(struct plan_writer *writer, uint32_t offset)
{
    buffer_put_32(&writer->stubs, offset - (stub_offset(writer) + (uint32_t)sizeof offset));
}

static void put_module_displacement(struct plan_writer *writer, uint32_t address)
{
    stub_refers_to(writer, stub_offset(writer), address);
    put_displacement(writer, address);
}

static void lower_stack(struct plan_writer *writer, int32_t bytes)
{
    PUT_BYTES(&writer->stubs, 0x48, 0x8d, 0x64, 0x24, (uint8_t)-bytes); /* lea -bytes(%rsp), %rsp */
}

/* Pushes the operand of an indirect jump, once the stack pointer is past the red zone. */
static void push_target(struct plan_writer *writer, const struct decoded_instruction *jump)
{
    ZydisDecodedInstruction raw;

    decode_raw(jump->bytes, jump->size, &raw);
    const uint8_t *operand = jump->bytes + raw.raw.modrm.offset;
    if (raw.attributes & ZYDIS_ATTRIB_HAS_REX)
        PUT_BYTES(&writer->stubs, jump->bytes[raw.raw.rex.offset]);
    if (jump->target_kind == TARGET_MEMORY) {
        PUT_BYTES(&writer->stubs, OPCODE_INDIRECT, INDIRECT_PUSH | RM_RIP);
        put_module_displacement(writer, jump->target);
    } else if (raw.raw.modrm.mod != MOD_REGISTER && raw.raw.modrm.rm == RM_SIB &&
               raw.raw.sib.base == BASE_RSP && !raw.raw.rex.B) {
        PUT_BYTES(&writer->stubs, OPCODE_INDIRECT,
                  MOD_DISPLACEMENT_32 << 6 | INDIRECT_PUSH | RM_SIB, operand[1]);
        buffer_put_32(&writer->stubs, (uint32_t)raw.raw.disp.value + RED_ZONE);
    } else {
        PUT_BYTES(&writer->stubs, OPCODE_INDIRECT,
                  (uint8_t)((*operand & ~INDIRECT_MASK) | INDIRECT_PUSH));
        buffer_put(&writer->stubs, operand + 1, jump->size - raw.raw.modrm.offset - 1U);
    }
}

/* The hook finds the function's frame at a fixed distance. At a redirected call it therefore
 * returns with the stack pointer of the entry, and what lies below is safe in the red zone. */
static void call_hook(struct plan_writer *writer, const struct hook_call *call)
{
    const int32_t return_address = call->stack_bytes ? WORD : 0;
    const int32_t at_entry = return_address - call->stack_bytes;
    struct stub_state state = {call->site->address, at_entry + RED_ZONE};

    lower_stack(writer, RED_ZONE - call->stack_bytes);
    stub_describe(writer, state);
    if (call->hook == STUB_HOOK_JUMP) {
        push_target(writer, call->site);
        state.stack_bytes += WORD;
        stub_describe(writer, state);
    }
    PUT_BYTES(&writer->stubs, 0x57); /* push %rdi */
    state.stack_bytes += WORD;
    stub_describe(writer, state);
    PUT_BYTES(&writer->stubs, 0x48, 0x8d, 0x3d); /* lea ...(%rip), %rdi */
    if (hook_takes_record(call->hook))
        put_displacement(writer, call->record);
    else
        put_module_displacement(writer, call->function);
    PUT_BYTES(&writer->stubs, OPCODE_INDIRECT, INDIRECT_CALL | RM_RIP);
    put_displacement(writer, (uint32_t)offsetof(struct plan_header, hooks) + call->hook * WORD);
    if (call->stack_bytes) {
        stub_describe(writer, (struct stub_state){call->site->address, at_entry});
        lower_stack(writer, call->stack_bytes);
    }
    stub_describe(writer, (struct stub_state){call->site->address, return_address});
}

static void detour(struct plan_writer *writer, uint32_t record, uint32_t entry,
                   const struct decoded_instruction *landing)
{
    (void)landing;
    PUT_BYTES(&writer->stubs, 0x57); /* push %rdi */
    stub_describe(writer, (struct stub_state){entry, WORD});
    PUT_BYTES(&writer->stubs, 0x48, 0x8d, 0x3d); /* lea ...(%rip), %rdi */
    put_displacement(writer, record);
    PUT_BYTES(&writer->stubs, OPCODE_INDIRECT, INDIRECT_JUMP | RM_RIP);
    put_displacement(writer, (uint32_t)offsetof(struct plan_header, hooks[STUB_HOOK_DETOUR]));
    stub_describe(writer, (struct stub_state){entry});
}

static void copy(struct plan_writer *writer, const struct decoded_instruction *instruction)
{
    const uint32_t start = stub_offset(writer);
    ZydisDecodedInstruction raw;

    if (instruction->kind == CODE_CALL) {
        if (instruction->target_kind == TARGET_CODE)
            PUT_BYTES(&writer->stubs, OPCODE_JUMP);
        else
            PUT_BYTES(&writer->stubs, OPCODE_INDIRECT, INDIRECT_JUMP | RM_RIP);
        put_module_displacement(writer, instruction->target);
        return;
    }
    buffer_put(&writer->stubs, instruction->bytes, instruction->size);
    if (instruction->target_kind != TARGET_ADDRESS && instruction->target_kind != TARGET_MEMORY)
        return;
    decode_raw(instruction->bytes, instruction->size, &raw);
    buffer_set_32(&writer->stubs, start + raw.raw.disp.offset,
                  instruction->target - stub_offset(writer));
    stub_refers_to(writer, start + raw.raw.disp.offset, instruction->target);
}

static void begin_skip(struct plan_writer *writer, const struct decoded_instruction *branch)
{
    ZydisDecodedInstruction raw;

    decode_raw(branch->bytes, branch->size, &raw);
    PUT_BYTES(&writer->stubs, (uint8_t)(OPCODE_SHORT_BRANCH | ((raw.opcode & 0x0f) ^ 1)), 0);
}

static void end_skip(uint8_t *skip, uint32_t distance)
{
    skip[1] = (uint8_t)(distance - HOP_SIZE);
}

const struct architecture *architecture_x86_64(void)
{
    enum { DWARF_RSP = 7, DWARF_RIP = 16 };
    static const struct architecture X86_64 = {
        .frame_format = {DWARF_RSP, DWARF_RIP},
        .jump_size = JUMP_SIZE,
        .hop_size = HOP_SIZE,
        .max_call_stack_bytes = RED_ZONE,
        .decode = decode,
        .use_of = register_use_x86_64,
        .stack_argument_of = stack_argument_x86_64,
        .encode_jump = encode_jump,
        .call_hook = call_hook,
        .detour = detour,
        .copy = copy,
        .begin_skip = begin_skip,
        .end_skip = end_skip,
    };
    static gsize is_ready;

    if (g_once_init_enter(&is_ready)) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
        g_once_init_leave(&is_ready, true);
    }
    return &X86_64;
}
#else
const struct architecture *architecture_x86_64(void)
{
    return NULL;
}
#endif
