#include "manager/disasm/hook_finder.h"

#include "manager/disasm/code_reader.h"
#include "manager/disasm/register_flow.h"

enum { MAX_PARTS = 8 };

struct hook_finder {
    struct machine_code *code;
    GArray *slots;        /* of uint64_t: where the loader puts the addresses of the hooks */
    GHashTable *stubs;    /* maps each address that was called to whether it leads to a hook */
    GArray *sites;        /* of struct hook_site, grouped by function */
    GHashTable *searched; /* maps a part of the code to its struct range in `sites` */
};

struct hook_finder *hook_finder_new(struct machine_code *code)
{
    struct hook_finder *finder = g_new(struct hook_finder, 1);

    *finder = (struct hook_finder){
        .code = code,
        .slots = g_array_new(false, false, sizeof(uint64_t)),
        .stubs = g_hash_table_new(NULL, NULL),
        .sites = g_array_sized_new(false, false, sizeof(struct hook_site), 1),
        .searched = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    machine_code_find_slots(code, "__cyg_profile_func_enter", finder->slots);
    machine_code_find_slots(code, "__cyg_profile_func_exit", finder->slots);
    return finder;
}

void hook_finder_free(struct hook_finder *finder)
{
    g_hash_table_unref(finder->searched);
    g_array_unref(finder->sites);
    g_hash_table_unref(finder->stubs);
    g_array_unref(finder->slots);
    machine_code_free(finder->code);
    g_free(finder);
}

static bool is_hook_slot(const struct hook_finder *finder, struct operand operand)
{
    for (guint i = 0; operand.kind == OPERAND_SLOT && i < finder->slots->len; i++)
        if (g_array_index(finder->slots, uint64_t, i) == operand.address)
            return true;
    return false;
}

static bool is_hook(struct hook_finder *finder, struct operand target)
{
    void *key = GSIZE_TO_POINTER(target.address), *answer;

    if (target.kind != OPERAND_CONSTANT)
        return is_hook_slot(finder, target);
    if (!g_hash_table_lookup_extended(finder->stubs, key, NULL, &answer))
        g_hash_table_insert(finder->stubs, key,
                            answer = GINT_TO_POINTER(is_hook_slot(
                                finder, code_slot_of_stub(finder->code, target.address))));
    return answer;
}

static int by_address(const void *left, const void *right)
{
    const struct instruction *a = left, *b = right;

    return (a->address > b->address) - (a->address < b->address);
}

/* Decodes `first` and every part that it jumps to. The compiler moves unlikely blocks into parts of
 * their own, and those may jump back. Returns false unless all of them can be decoded. */
static bool decode_function(struct hook_finder *finder, const struct range *first,
                            GArray *instructions)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();

    g_ptr_array_add(parts, (void *)first);
    if (!code_decode(finder->code, *first, instructions))
        return false;
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *jump = nth_instruction(instructions, i);
        if ((jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) ||
            jump->source.kind != OPERAND_CONSTANT ||
            jump->source.address - first->start < first->size || is_hook(finder, jump->source))
            continue;
        struct range *part = ranges_find(machine_code_parts(finder->code), jump->source.address);
        if (part && g_ptr_array_find(parts, part, NULL))
            continue;
        if (!part || parts->len == MAX_PARTS || !code_decode(finder->code, *part, instructions))
            return false;
        g_ptr_array_add(parts, part);
    }
    if (parts->len > 1)
        g_array_sort(instructions, by_address);
    return true;
}

static void search(struct hook_finder *finder, const struct range *part)
{
    g_autoptr(GArray) instructions = new_instructions();

    if (!decode_function(finder, part, instructions))
        return;
    struct register_flow *flow =
        register_flow_new(finder->code, instructions, part->start, finder->slots);
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *call = nth_instruction(instructions, i);
        if (!call->site.idle_opcode || call->address >= UINT32_MAX)
            continue;
        const struct operand function =
            register_flow_value(flow, i, (struct operand){OPERAND_REGISTER, REGISTER_RDI});
        if ((function.kind != OPERAND_CONSTANT && function.kind != OPERAND_SLOT) ||
            !is_hook(finder, register_flow_value(flow, i, call->source)))
            continue;
        struct hook_site site = call->site;
        site.function = (uint32_t)function.address;
        site.is_indirect = function.kind == OPERAND_SLOT;
        g_array_append_val(finder->sites, site);
    }
    register_flow_free(flow);
}

const struct hook_site *hook_finder_near(struct hook_finder *finder, uint64_t address,
                                         size_t *count)
{
    const struct range *part = ranges_find(machine_code_parts(finder->code), address);

    *count = 0;
    if (!part || finder->slots->len == 0)
        return NULL;
    struct range *found = g_hash_table_lookup(finder->searched, part);
    if (!found) {
        g_hash_table_insert(finder->searched, (void *)part, found = g_new(struct range, 1));
        found->start = finder->sites->len;
        search(finder, part);
        found->size = finder->sites->len - found->start;
    }
    *count = found->size;
    return &g_array_index(finder->sites, struct hook_site, found->start);
}
