#include "tests/unit/disasm/module.h"

#include <string.h>

static const char COMMON[] = "| g: c3 | h: c3 "
                             "| enter: ff 25 >enter_slot exit: ff 25 >exit_slot "
                             "  other: ff 25 >other_slot "
                             ". enter_slot: =f exit_slot: =f other_slot: =f";

struct machine_code {
    struct assembly assembly;
};

uint64_t module_address(const struct machine_code *code, const char *label)
{
    return assembly_address(&code->assembly, label);
}

const char *module_label(const struct machine_code *code, uint64_t address)
{
    FOR_EACH_LABEL (label, &code->assembly)
        if (label->address == address)
            return label->name;
    return "?";
}

struct machine_code *module_assemble(const char *text)
{
    g_autofree char *whole = g_strjoin(" ", "| f:", text, COMMON, NULL);
    struct machine_code *code = g_new(struct machine_code, 1);

    code->assembly = assemble(whole);
    return code;
}

void machine_code_free(struct machine_code *code)
{
    assembly_clear(&code->assembly);
    g_free(code);
}

size_t machine_code_read(const struct machine_code *code, uint64_t address, void *bytes,
                         size_t size)
{
    if (address - ASSEMBLY_BASE >= code->assembly.bytes->len)
        return 0;
    size = MIN(size, code->assembly.bytes->len - (address - ASSEMBLY_BASE));
    memcpy(bytes, code->assembly.bytes->data + (address - ASSEMBLY_BASE), size);
    return size;
}

GArray *machine_code_parts(const struct machine_code *code)
{
    return code->assembly.parts;
}

void machine_code_find_slots(const struct machine_code *code, const char *symbol, GArray *slots)
{
    g_autofree char *label = g_strconcat(symbol + strlen("__cyg_profile_func_"), "_slot", NULL);
    const uint64_t slot = module_address(code, label);

    g_array_append_val(slots, slot);
}
