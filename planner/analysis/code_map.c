#include "planner/analysis/code_map.h"

static void add_section(struct code_map *map, const struct loaded_section *section, guint *next)
{
    const GArray *described = map->module->parts;
    const uint64_t start = section->range.start, end = start + section->range.size;
    struct part part = {{start}, section->bytes};

    for (; *next < described->len; ++*next) {
        const struct described_part *source =
            &g_array_index(described, struct described_part, *next);
        if (source->range.start >= end)
            break;
        part.gap_end = (uint32_t)source->range.start;
        if (source->range.start > start)
            g_array_append_val(map->parts, part);
        part = (struct part){
            source->range, section->bytes + (source->range.start - start),
            &g_array_index(map->module->frame_rows, struct frame_row, source->first_row),
            source->row_count};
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

struct part *code_map_part_before(const struct code_map *map, uint32_t address)
{
    struct part *part = (struct part *)map->parts->data;

    if (map->parts->len == 0 || address < part_start(part))
        return NULL;
    for (guint count = map->parts->len; count > 1; count -= count / 2)
        part += part_start(&part[count / 2]) <= address ? count / 2 : 0;
    return address <= part->gap_end ? part : NULL;
}

struct part *code_map_part_at(const struct code_map *map, uint32_t address)
{
    struct part *part = code_map_part_before(map, address);

    return part && part_has(part, address) ? part : NULL;
}

struct frame_row frame_at(const struct part *part, uint32_t address)
{
    const struct frame_row *row = part->rows;

    for (uint32_t count = part->row_count; count > 1; count -= count / 2)
        row += row[count / 2].address <= address ? count / 2 : 0;
    return *row;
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

bool is_entered_within(const struct code_map *map, uint32_t start, uint32_t end)
{
    for (uint32_t address = start + 1; address < end; address++)
        if (mark_at(map, address)->is_entered)
            return true;
    return false;
}

struct decoded_instruction instruction_at(const struct code_map *map, const struct part *part,
                                          uint32_t address)
{
    struct decoded_instruction instruction = {part->bytes + (address - part_start(part)), address};

    map->architecture->decode(&instruction, part_end(part) - address);
    return instruction;
}
