#include "manager/disasm/code_reader.h"

enum { MAX_FUNCTION_BYTES = 2 << 20, STUB_BYTES = 16 };

GArray *new_instructions(void)
{
    return g_array_new(false, false, sizeof(struct instruction));
}

bool code_decode(const struct machine_code *code, struct range range, GArray *instructions)
{
    if (range.size > MAX_FUNCTION_BYTES)
        return false;
    g_autofree uint8_t *bytes = g_malloc(range.size);
    const size_t size = machine_code_read(code, range.start, bytes, range.size);
    return size > 0 && instructions_decode(bytes, size, range.start, instructions);
}

/* A PLT entry jumps through its slot, after at most an endbr64 and, from mold, a move to r11.
 * Code that does anything else first must still be called. What follows the jump need not
 * decode. */
struct operand code_slot_of_stub(const struct machine_code *code, uint64_t address)
{
    g_autoptr(GArray) stub = new_instructions();

    code_decode(code, (struct range){address, STUB_BYTES}, stub);
    for (guint i = 0; i < stub->len; i++) {
        const struct instruction *next = nth_instruction(stub, i);
        if (!next->is_endbr && next->destination != REGISTER_R11)
            return next->flow == FLOW_JUMP ? next->source : (struct operand){OPERAND_OTHER};
    }
    return (struct operand){OPERAND_OTHER};
}
