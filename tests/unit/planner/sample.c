#include "tests/unit/planner/sample.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/planner/plan_check.h"

static void add_part(struct module_code *module, const struct assembly *assembly,
                     struct range range)
{
    struct described_part part = {range, module->frame_rows->len};

    g_array_append_val(module->frame_rows, ((struct frame_row){range.start}));
    FOR_EACH_LABEL (label, assembly) {
        const char *size = label->name + 1;
        if (*label->name != '@' || g_ascii_isalpha(*size) ||
            label->address - range.start >= range.size)
            continue;
        if (label->address == range.start)
            g_array_set_size(module->frame_rows, part.first_row);
        g_array_append_val(
            module->frame_rows,
            ((struct frame_row){label->address, *size == '?' ? FRAME_UNKNOWN : atoi(size)}));
    }
    part.row_count = module->frame_rows->len - part.first_row;
    g_array_append_val(module->parts, part);
}

static void add_fact(struct module_code *module, GArray *symbols, const struct label *label)
{
    const uint32_t address = label->address;
    const char *name = label->name;

    if (g_str_equal(name, "@data"))
        module->end = address;
    else if (g_str_equal(name, "@pointer"))
        g_array_append_val(module->pointers, address);
    else if (g_str_equal(name, "@pad"))
        g_array_append_val(module->landing_pads, ((struct landing_pad){ASSEMBLY_BASE, address}));
    else if (g_str_equal(name, "@rseq"))
        g_array_append_val(module->restartable, address);
    else if (g_str_equal(name, "@probe"))
        g_array_append_val(module->probes, address);
    else if (g_str_equal(name, "@hook"))
        g_array_append_val(module->hooks, label->address);
    else if (g_str_equal(name, "@start"))
        module->entry_point = address;
    else if (g_str_equal(name, "@symbol") || g_str_equal(name, "@cold"))
        g_array_append_val(symbols, ((struct function_symbol){{address, 1}, name[1] == 'c'}));
    else if (g_str_equal(name, "@fixed"))
        module->is_fixed = true;
}

static void add_section(struct module_code *module, const struct assembly *assembly, uint64_t start,
                        uint64_t end)
{
    const struct loaded_section section = {{start, end - start},
                                           start == module->start,
                                           assembly->bytes->data + (start - ASSEMBLY_BASE)};

    if (end > start)
        g_array_append_val(module->sections, section);
}

static bool is_chosen(void *assembly, uint64_t address)
{
    FOR_EACH_LABEL (label, (const struct assembly *)assembly)
        if (label->address == address && g_str_equal(label->name, "@skip"))
            return false;
    return true;
}

struct sample sample_plan(uint16_t machine, const char *text)
{
    g_autofree char *whole = g_strconcat("| f: ", text, NULL);
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct function_symbol));
    struct assembly assembly = assemble(whole);
    struct module_code *module = module_code_new(machine);
    const uint32_t end = ASSEMBLY_BASE + assembly.bytes->len;

    module->start = ASSEMBLY_BASE;
    module->end = end;
    FOR_EACH_LABEL (label, &assembly)
        add_fact(module, symbols, label);
    module->code_bytes = module->end - module->start;
    add_section(module, &assembly, module->start, module->end);
    add_section(module, &assembly, module->end, end);
    for (guint i = 0; i < assembly.parts->len; i++)
        add_part(module, &assembly, g_array_index(assembly.parts, struct range, i));

    struct plan *plan =
        plan_for_code(module, &(struct plan_request){NULL, symbols, is_chosen, &assembly, 1}, NULL);
    cr_assert(plan);
    g_autofree char *fault = plan->bytes ? plan_check(module, plan->bytes, true) : NULL;
    cr_expect(!fault, "%s, in: %.300s", fault, text);
    return (struct sample){assembly, module, plan};
}

void sample_clear(struct sample *sample)
{
    plan_free(sample->plan);
    module_code_free(sample->module);
    assembly_clear(&sample->assembly);
}
