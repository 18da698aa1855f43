#include "planner/analysis/decoding.h"

#include <stdatomic.h>

#include "base/fatal_calls.h"

enum { BATCH_BYTES = 64 << 10 };

/* Neighbouring parts, which one thread decodes. It writes only to their own bytes' marks. */
struct batch {
    struct part *first, *end;
    GArray *references;
};

struct decoding {
    struct code_map *map;
    GArray *batches;
    _Atomic guint next_batch;
};

static int compare_hooks(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static bool uses_hook(const struct module_code *module,
                      const struct decoded_instruction *instruction)
{
    return module->hooks->len > 0 && instruction->target_kind != TARGET_NONE &&
           (instruction->target_kind != TARGET_CONSTANT || module->is_fixed) &&
           bsearch(&(uint64_t){instruction->target}, module->hooks->data, module->hooks->len,
                   sizeof(uint64_t), compare_hooks);
}

/* Outside the code, only a jump matters, and an address, which may be that of a jump table. */
static bool is_worth_keeping(const struct module_code *module, enum target_kind kind,
                             uint32_t target)
{
    if (kind == TARGET_NONE)
        return false;
    return kind == TARGET_CODE || kind == TARGET_ADDRESS ||
           ((kind == TARGET_MEMORY || module->is_fixed) && module_code_has(module, target));
}

static void add_references(const struct module_code *module,
                           const struct decoded_instruction *instruction, GArray *references)
{
    const bool has_target = is_worth_keeping(module, instruction->target_kind, instruction->target);
    const struct reference reference = {instruction->address, instruction->target,
                                        instruction->size, instruction->kind,
                                        has_target ? instruction->target_kind : TARGET_NONE};

    if (has_target || !kind_falls_through(instruction->kind))
        g_array_append_val(references, reference);
    if (instruction->constant && is_worth_keeping(module, TARGET_CONSTANT, instruction->constant))
        g_array_append_vals(references,
                            &(struct reference){reference.from, instruction->constant,
                                                reference.size, CODE_PLAIN, TARGET_CONSTANT},
                            1);
}

static void note_instruction(const struct module_code *module, struct part *part,
                             const struct decoded_instruction *instruction)
{
    part->has_indirect_jump |= instruction->kind == CODE_INDIRECT_JUMP;
    part->calls_unknown_code |=
        instruction->kind == CODE_CALL && instruction->target_kind != TARGET_CODE;
    part->calls_hooks |= uses_hook(module, instruction);
    part->uses_scalable |= instruction->hazard == HAZARD_SCALABLE;
    if (instruction->hazard == HAZARD_STATE)
        part_refuse(part, "it has an instruction that compilers do not write");
}

static void decode_part(const struct code_map *map, struct part *part, GArray *references)
{
    struct decoded_instruction instruction = {part->bytes, part_start(part)};

    for (const uint32_t end = part_end(part); instruction.address < end;
         instruction.bytes += instruction.size, instruction.address += instruction.size) {
        if (!map->architecture->decode(&instruction, end - instruction.address)) {
            part_refuse(part, "its code cannot be decoded");
            instruction.size = 1; /* what follows may still jump to other functions */
            continue;
        }
        *mark_at(map, instruction.address) = (struct mark){.kind = instruction.kind & 15U};
        note_instruction(map->module, part, &instruction);
        add_references(map->module, &instruction, references);
    }
}

/* After the padding may come data, or code that has no unwind table. It is never patched, but it
 * may jump into code that is. */
static void decode_gap(const struct code_map *map, struct part *part, GArray *references)
{
    struct decoded_instruction instruction = {part->bytes + part->range.size, part_end(part)};

    for (part->padding_end = part_end(part); instruction.address < part->gap_end;
         instruction.bytes += instruction.size, instruction.address += instruction.size) {
        if (!map->architecture->decode(&instruction, part->gap_end - instruction.address))
            instruction.size = 1;
        else if (instruction.kind != CODE_NO_OP && instruction.kind != CODE_BREAKPOINT)
            add_references(map->module, &instruction, references);
        else if (instruction.address == part->padding_end)
            part->padding_end += instruction.size;
    }
}

static void decode_batch(const struct code_map *map, const struct batch *batch)
{
    for (struct part *part = batch->first; part < batch->end; part++) {
        const guint before = batch->references->len;
        decode_part(map, part, batch->references);
        decode_gap(map, part, batch->references);
        part->reference_count = batch->references->len - before;
    }
    const struct reference *next = (const struct reference *)batch->references->data;
    for (struct part *part = batch->first; part < batch->end; next += part++->reference_count)
        part->references = next;
}

static void *decode_batches(void *argument)
{
    struct decoding *decoding = argument;

    for (guint i; (i = decoding->next_batch++) < decoding->batches->len;)
        decode_batch(decoding->map, &g_array_index(decoding->batches, struct batch, i));
    return NULL;
}

static GArray *divide(struct code_map *map)
{
    enum { BYTES_PER_REFERENCE = 16 };
    GArray *batches = g_array_new(false, false, sizeof(struct batch));
    struct batch *last = NULL;

    FOR_EACH_PART (part, map) {
        if (!last || part_start(part) - part_start(last->first) >= BATCH_BYTES) {
            const struct batch batch = {
                part, .references = g_array_sized_new(false, false, sizeof(struct reference),
                                                      BATCH_BYTES / BYTES_PER_REFERENCE)};
            g_ptr_array_add(map->references, batch.references);
            g_array_append_val(batches, batch);
            last = &g_array_index(batches, struct batch, batches->len - 1);
        }
        last->end = part + 1;
    }
    return batches;
}

void decode_all(struct code_map *map, unsigned threads)
{
    g_autoptr(GArray) batches = divide(map);
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    struct decoding decoding = {map, batches};

    for (GThread *helper; helpers->len + 1 < MIN(threads, batches->len) &&
                          (helper = g_thread_try_new(permitted_thread_name("planner"),
                                                     decode_batches, &decoding, NULL));)
        g_ptr_array_add(helpers, helper);
    decode_batches(&decoding);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
}
