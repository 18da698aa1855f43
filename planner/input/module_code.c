#include "planner/input/module_code.h"

struct module_code *module_code_new(uint16_t machine)
{
    struct module_code *module = g_new0(struct module_code, 1);

    module->machine = machine;
    module->sections = g_array_new(false, false, sizeof(struct loaded_section));
    module->parts = g_array_new(false, false, sizeof(struct described_part));
    module->frame_rows = g_array_new(false, false, sizeof(struct frame_row));
    module->landing_pads = g_array_new(false, false, sizeof(struct landing_pad));
    module->pointers = g_array_new(false, false, sizeof(uint32_t));
    module->probes = g_array_new(false, false, sizeof(uint32_t));
    module->restartable = g_array_new(false, false, sizeof(uint32_t));
    module->hooks = g_array_new(false, false, sizeof(uint64_t));
    return module;
}

void module_code_free(struct module_code *module)
{
    g_array_unref(module->sections);
    g_array_unref(module->parts);
    g_array_unref(module->frame_rows);
    g_array_unref(module->landing_pads);
    g_array_unref(module->pointers);
    g_array_unref(module->probes);
    g_array_unref(module->restartable);
    g_array_unref(module->hooks);
    g_free(module);
}

struct byte_cursor module_code_at(const struct module_code *module, uint64_t address)
{
    struct loaded_section *section = ranges_find(module->sections, address);

    if (section && !section->bytes) {
        const Elf_Data *data = elf_rawdata(section->source, NULL);
        section->bytes = data && data->d_size == section->range.size ? data->d_buf : NULL;
    }
    if (!section || !section->bytes)
        return bytes_of(NULL);
    return (struct byte_cursor){section->bytes + (address - section->range.start),
                                section->bytes + section->range.size};
}
