#include "planner/analysis/results.h"

#include "planner/input/wanted_capture.h"

enum { MAX_FOLLOWED_INSTRUCTIONS = 24 };

bool is_read_from(const struct code_map *map, const struct part *part, uint32_t address,
                  struct value_register reg)
{
    for (int i = 0; i < MAX_FOLLOWED_INSTRUCTIONS && part_has(part, address); i++) {
        const enum instruction_kind kind = mark_at(map, address)->kind;
        if (kind == CODE_NONE || kind == CODE_CALL || kind == CODE_PINNED ||
            !kind_falls_through(kind))
            return false;
        const struct decoded_instruction instruction = instruction_at(map, part, address);
        const struct register_use use = map->architecture->use_of(&instruction, reg);
        if (kind != CODE_NO_OP && (use.reads || use.may_write))
            return use.reads;
        address += instruction.size;
    }
    return false;
}

/* If a function leaves a register alone, gcc's callers may keep a value of their own in it. */
static bool is_written_by(const struct code_map *map, uint32_t function, struct value_register reg)
{
    const struct part *head = code_map_part_at(map, function);

    if (!head || head->problem)
        return false;
    for (uint32_t address = function; part_has(head, address);
         address = instruction_after(map, head, address)) {
        if (mark_at(map, address)->kind == CODE_PADDING)
            continue;
        const struct decoded_instruction instruction = instruction_at(map, head, address);
        if (map->architecture->use_of(&instruction, reg).writes)
            return true;
    }
    return head->calls_unknown_code;
}

static bool proves_result(const struct code_map *map, const struct part *caller,
                          const struct reference *reference, const struct wanted_capture *capture)
{
    if (reference->target_kind != TARGET_CODE)
        return true;
    if (reference->kind != CODE_CALL || caller->problem)
        return false;
    for (guint i = 0; i < capture->result.registers->len; i++) {
        const struct value_register reg =
            g_array_index(capture->result.registers, struct value_register, i);
        if (!is_read_from(map, caller, reference->from + reference->size, reg) ||
            (capture->needs_write && !is_written_by(map, reference->to, reg)))
            return false;
    }
    return true;
}

GHashTable *find_doubtful_results(const struct code_map *map, GHashTable *captures)
{
    GHashTable *doubtful = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) proven = g_hash_table_new(NULL, NULL);
    const GArray *pointers = map->module->pointers;

    if (!captures || g_hash_table_size(captures) == 0)
        return doubtful;
    for (guint i = 0; i < pointers->len; i++)
        g_hash_table_add(proven, GUINT_TO_POINTER(g_array_index(pointers, uint32_t, i)));
    FOR_EACH_PART (caller, map) {
        FOR_EACH_OWN_REFERENCE (reference, caller) {
            void *key = GUINT_TO_POINTER(reference->to);
            const struct wanted_capture *capture =
                reference->target_kind == TARGET_NONE ? NULL : g_hash_table_lookup(captures, key);
            if (!capture || !capture->needs_read || g_hash_table_contains(proven, key))
                continue;
            g_hash_table_add(doubtful, key);
            if (proves_result(map, caller, reference, capture)) {
                g_hash_table_add(proven, key);
                g_hash_table_remove(doubtful, key);
            }
        }
    }
    return doubtful;
}
