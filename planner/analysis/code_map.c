#include "planner/analysis/code_map.h"

static void add_section(struct code_map *map, const struct loaded_section *section, guint *next)
{
    GArray *ranges = map->module->parts;
    const uint64_t start = section->range.start, end = start + section->range.size;
    struct part part = {{start}, section->bytes};

    for (; *next < ranges->len && g_array_index(ranges, struct range, *next).start < end; ++*next) {
        const struct range range = g_array_index(ranges, struct range, *next);
        part.gap_end = (uint32_t)range.start;
        if (range.start > start)
            g_array_append_val(map->parts, part);
        part = (struct part){range, section->bytes + (range.start - start)};
    }
    part.gap_end = (uint32_t)end;
    g_array_append_val(map->parts, part);
}

struct code_map *code_map_new(const struct module_code *module,
                              const struct architecture *architecture)
{
    struct code_map *map = g_new(struct code_map, 1);
    guint next = 0;

    *map = (struct code_map){
        module,
        architecture,
        g_new0(struct mark, module->end - module->start + 1),
        g_array_sized_new(false, false, sizeof(struct part), module->parts->len + 1),
        g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
    };
    for (guint i = 0; i < module->sections->len; i++)
        if (g_array_index(module->sections, struct loaded_section, i).is_code)
            add_section(map, &g_array_index(module->sections, struct loaded_section, i), &next);
    return map;
}

void code_map_free(struct code_map *map)
{
    g_free(map->marks);
    g_array_unref(map->parts);
    g_ptr_array_unref(map->references);
    g_free(map);
}

struct part *code_map_part_at(const struct code_map *map, uint32_t address)
{
    struct part *part = ranges_find(map->parts, address);

    return part && part->range.size > 0 ? part : NULL;
}

uint32_t instruction_after(const struct code_map *map, const struct part *part, uint32_t address)
{
    do
        address++;
    while (address < part_end(part) && mark_at(map, address)->kind == CODE_NONE);
    return address;
}

uint32_t instruction_before(const struct code_map *map, uint32_t address)
{
    do
        address--;
    while (mark_at(map, address)->kind == CODE_NONE);
    return address;
}

struct decoded_instruction instruction_at(const struct code_map *map, const struct part *part,
                                          uint32_t address)
{
    struct decoded_instruction instruction = {part->bytes + (address - part_start(part)), address};

    map->architecture->decode(&instruction, part_end(part) - address);
    return instruction;
}
