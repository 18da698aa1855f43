#include "planner/analysis/stack_arguments.h"

bool uses_stack_argument(const struct code_map *map, const struct part *head, uint32_t offset,
                         uint32_t size)
{
    if (!map->architecture->stack_argument_of)
        return true;
    for (const struct part *part = head; part; part = part->next) {
        for (uint32_t address = part_start(part); part_has(part, address);
             address = instruction_after(map, part, address)) {
            const enum instruction_kind kind = mark_at(map, address)->kind;
            if (kind == CODE_PADDING || kind == CODE_NO_OP)
                continue;
            const struct decoded_instruction instruction = instruction_at(map, part, address);
            const int64_t used =
                map->architecture->stack_argument_of(&instruction, frame_at(part, address).size);
            if (used >= offset && used < offset + size)
                return true;
        }
    }
    return false;
}
