#include "planner/planner.h"

#include "planner/analysis/decoding.h"
#include "planner/analysis/functions.h"
#include "planner/analysis/results.h"
#include "planner/analysis/targets.h"
#include "planner/input/elf_module.h"
#include "planner/stubs.h"

struct planning {
    const struct plan_request *request;
    struct code_map *map;
    struct plan_writer writer;
    struct sites sites;
    struct windows windows;
    struct plan *plan;
    GHashTable *with_detour;      /* of struct part */
    GHashTable *doubtful_results; /* of addresses */
};

static bool is_chosen(const struct planning *planning, uint64_t address)
{
    const struct plan_request *request = planning->request;

    return !request->is_chosen || request->is_chosen(request->context, address);
}

static void leave_alone(const struct planning *planning, uint64_t address, const char *reason)
{
    g_array_append_vals(planning->plan->unpatched, &(struct unpatched_function){address, reason},
                        1);
}

/* Returns NULL, or why the function cannot be patched. */
static const char *plan_function(struct planning *planning, const struct part *head,
                                 struct patch_purpose purpose, bool may_hop)
{
    const char *problem;

    if ((problem = head->problem) ||
        (problem = sites_find(&planning->sites, planning->map, head, purpose)) ||
        (problem = windows_choose(&planning->windows, planning->map, &planning->sites, may_hop)))
        return problem;
    stubs_write(&planning->writer, planning->map, &planning->sites, &planning->windows);
    planning->plan->patched += purpose.records_calls || purpose.capture;
    return NULL;
}

/* All but a detour. */
static struct patch_purpose purpose_of(const struct planning *planning, const struct part *part)
{
    GHashTable *captures = planning->request->captures;
    const void *key = GUINT_TO_POINTER(part_start(part));

    if (part->head != part || (part->calls_hooks && !captures) ||
        !is_chosen(planning, part_start(part)))
        return (struct patch_purpose){0};
    const struct wanted_capture *capture = captures ? g_hash_table_lookup(captures, key) : NULL;
    return (struct patch_purpose){
        .records_calls = !part->calls_hooks,
        .capture = capture && capture->is_part && part->calls_hooks ? NULL : capture,
        .captures_result = !g_hash_table_contains(planning->doubtful_results, key)};
}

static bool has_exits(struct patch_purpose purpose)
{
    return purpose.records_calls || purpose.capture;
}

/* The last try for a function. Its values need more room than its calls, and so they go first. */
static void plan_what_fits(struct planning *planning, const struct part *head,
                           struct patch_purpose purpose)
{
    const char *problem = plan_function(planning, head, purpose, true);

    if (problem && purpose.capture) {
        purpose.capture = NULL;
        problem = purpose.records_calls ? plan_function(planning, head, purpose, true) : NULL;
        if (!problem)
            g_array_append_vals(planning->plan->uncaptured, &head->range.start, 1);
    }
    if (problem)
        leave_alone(planning, part_start(head), problem);
}

/* If only its exits cannot be patched, the function has its detour and no calls. */
static const char *plan_detour(struct planning *planning, const struct wanted_detour *wanted)
{
    const struct part *head = wanted->address <= INT32_MAX
                                  ? code_map_part_at(planning->map, (uint32_t)wanted->address)
                                  : NULL;

    if (!head || head->head != head || part_start(head) != wanted->address)
        return "it has no unwind table of its own";
    g_hash_table_add(planning->with_detour, (void *)head);
    struct patch_purpose purpose = purpose_of(planning, head);
    purpose.has_detour = true;
    purpose.detour_id = wanted->id;
    const char *problem = plan_function(planning, head, purpose, true);
    if (!problem || !has_exits(purpose))
        return problem;
    leave_alone(planning, wanted->address, problem);
    return plan_function(planning, head, (struct patch_purpose){false, true, wanted->id}, true);
}

/* They go first, and so have the first choice of room. */
static void plan_detours(struct planning *planning)
{
    const GArray *detours = planning->request->detours;
    struct unpatched_function *failed = &planning->plan->failed_detour;

    for (guint i = 0; detours && i < detours->len && !failed->reason; i++) {
        const struct wanted_detour *wanted = &g_array_index(detours, struct wanted_detour, i);
        *failed = (struct unpatched_function){wanted->address, plan_detour(planning, wanted)};
    }
}

static void plan_functions(struct planning *planning)
{
    g_autoptr(GPtrArray) postponed = g_ptr_array_new();

    FOR_EACH_PART (part, planning->map) {
        const struct patch_purpose purpose = purpose_of(planning, part);
        if (has_exits(purpose) && !g_hash_table_contains(planning->with_detour, part) &&
            plan_function(planning, part, purpose, false))
            g_ptr_array_add(postponed, part);
    }
    for (guint i = 0; i < postponed->len; i++)
        plan_what_fits(planning, postponed->pdata[i], purpose_of(planning, postponed->pdata[i]));
}

/* The start-up files have a few labels without a size, which are not worth a mention. */
static void list_unknown_functions(const struct planning *planning)
{
    const struct module_code *module = planning->map->module;
    const GArray *symbols = planning->request->symbols;

    for (guint i = 0; i < symbols->len; i++) {
        const struct function_symbol *symbol = &g_array_index(symbols, struct function_symbol, i);
        const uint64_t address = symbol->range.start;
        const struct loaded_section *section = ranges_find(module->sections, address);
        if (symbol->is_cold_part || symbol->range.size == 0 || !section || !section->is_code ||
            address == module->entry_point)
            continue;
        const struct part *part = code_map_part_at(planning->map, (uint32_t)address);
        if ((part && part->head == part && part_start(part) == address) ||
            !is_chosen(planning, address))
            continue;
        leave_alone(planning, address,
                    part ? "it does not start as a function does" : "it has no unwind table");
    }
}

static int compare_unpatched(const void *left, const void *right)
{
    const struct unpatched_function *a = left, *b = right;

    return (a->address > b->address) - (a->address < b->address);
}

static const struct architecture *architecture_of(const struct module_code *module, GError **error)
{
    if (module->machine == EM_AARCH64)
        return architecture_aarch64();
    if (module->machine != EM_X86_64)
        return unreadable(error, "its code is for another processor");
    return architecture_x86_64() ? architecture_x86_64()
                                 : unreadable(error, "fxtprof was built without Zydis");
}

struct plan *plan_for_code(const struct module_code *module, const struct plan_request *request,
                           GError **error)
{
    const struct architecture *architecture = architecture_of(module, error);

    if (!architecture)
        return NULL;
    struct plan *plan = g_new0(struct plan, 1);
    g_autoptr(GHashTable) with_detour = g_hash_table_new(NULL, NULL);
    struct planning planning = {request, code_map_new(module, architecture), .plan = plan,
                                with_detour};

    plan->unpatched = g_array_new(false, false, sizeof(struct unpatched_function));
    plan->uncaptured = g_array_new(false, false, sizeof(uint64_t));
    plan->code_bytes = module->code_bytes;
    decode_all(planning.map, request->threads);
    find_targets(planning.map, request->symbols);
    check_functions(planning.map);
    planning.doubtful_results = find_doubtful_results(planning.map, request->captures);

    plan_writer_init(&planning.writer, &architecture->frame_format);
    sites_init(&planning.sites);
    windows_init(&planning.windows);
    plan_detours(&planning);
    plan_functions(&planning);
    list_unknown_functions(&planning);
    g_array_sort(plan->unpatched, compare_unpatched);
    if (planning.writer.functions->len > 0 &&
        !(plan->bytes = plan_writer_finish(&planning.writer, module->machine))) {
        g_clear_pointer(&plan, plan_free);
        unreadable(error, "its stubs would take more than 1 GiB");
    }
    g_hash_table_unref(planning.doubtful_results);
    windows_clear(&planning.windows);
    sites_clear(&planning.sites);
    plan_writer_clear(&planning.writer);
    code_map_free(planning.map);
    return plan;
}

struct plan *plan_new(const struct plan_request *request, GError **error)
{
    struct module_code *module = elf_module_read(request->image, error);

    if (!module)
        return NULL;
    struct plan *plan = plan_for_code(module, request, error);
    module_code_free(module);
    if (!plan || !elf_image_changed(request->image))
        return plan;
    plan_free(plan);
    return unreadable(error, "its file changed while it was read");
}

void plan_free(struct plan *plan)
{
    g_clear_pointer(&plan->bytes, g_bytes_unref);
    g_array_unref(plan->unpatched);
    g_array_unref(plan->uncaptured);
    g_free(plan);
}
