#include "manager/filter/patch_plans.h"

#include <string.h>

#include "analysis/profile/profile_builder.h"
#include "manager/filter/patch_exclusions.h"
#include "manager/filter/value_plans.h"
#include "manager/util/locked.h"
#include "manager/util/processors.h"
#include "manager/util/procfs.h"
#include "planner/planner.h"
#include "support/format_number.h"
#include "symbolizer/machine_code.h"

enum { MAX_NAMED_MODULES = 3 };

/* A module has one once some process has asked for its plan. */
struct module_plan {
    struct plan_grant grant;        /* of size 0 if there is nothing to apply */
    const struct plan_header *plan; /* what that grants */
    struct stat version;            /* of the file that was planned */
    char *refusal;                  /* why the module is left alone as a whole, or NULL */
    GArray *unpatched;              /* of struct unpatched_function; NULL until it is planned */
    unsigned planned;               /* how many functions the plan patches */
    unsigned patched;               /* the most that any process has patched */
    unsigned altered;               /* the most that any process has found altered */
    bool has_detours;               /* in some process */
    bool was_withheld, was_forbidden, lacked_room;
    bool is_programs; /* it was not only loaded by the runtime, as libunwind's liblzma may be */
};

struct patch_plans {
    struct patch_choice *choice;
    struct symbol_registry *symbols;
    GHashTable *by_module;
    struct stub_map *places;
    struct value_plans *values;
};

static void module_plan_free(void *pointer)
{
    struct module_plan *state = pointer;

    g_clear_pointer(&state->unpatched, g_array_unref);
    g_free(state->refusal);
    g_free(state);
}

struct patch_plans *patch_plans_new(struct patch_choice *choice, struct symbol_registry *symbols,
                                    struct value_layouts *layouts)
{
    const struct patch_plans plans = {choice, symbols,
                                      g_hash_table_new_full(NULL, NULL, NULL, module_plan_free),
                                      stub_map_new(), value_plans_new(symbols, layouts)};

    return g_memdup2(&plans, sizeof plans);
}

void patch_plans_free(struct patch_plans *plans)
{
    g_hash_table_unref(plans->by_module);
    stub_map_free(plans->places);
    value_plans_free(plans->values);
    g_free(plans);
}

static struct module_plan *find_or_add(struct patch_plans *plans, struct module *module)
{
    struct module_plan *state = g_hash_table_lookup(plans->by_module, module);

    if (!state) {
        state = g_new0(struct module_plan, 1);
        g_hash_table_insert(plans->by_module, module, state);
    }
    return state;
}

/* What the planner is told of a module. */
struct plan_input {
    struct symbol_file *file;
    const struct module_choice *chosen;
    GArray *symbols; /* of struct function_symbol */
    GHashTable
        *excluded; /* from a function's address to the reason, or to NULL if it is not listed */
};

/* A resolver has the name of its ifunc, but its one call is not a call of that. */
static void exclude_resolver(const struct plan_input *input, uint64_t address)
{
    if (!g_hash_table_contains(input->excluded, GSIZE_TO_POINTER(address)))
        g_hash_table_insert(input->excluded, GSIZE_TO_POINTER(address),
                            symbol_file_has_implementations(input->file, address)
                                ? NULL
                                : (void *)"it is an ifunc whose implementations were not found");
}

static void add_symbol(void *context, const struct linker_symbol *symbol)
{
    const struct plan_input *input = context;
    const struct function_symbol function = {{symbol->address, symbol->size}, symbol->is_cold_part};

    if (!symbol->is_alias)
        g_array_append_val(input->symbols, function);
    if (symbol->is_resolver)
        exclude_resolver(input, symbol->address);
}

/* Returns NULL if the file cannot be read. */
static struct elf_image *read_module(struct symbol_registry *registry, struct module *module,
                                     const char *path, struct plan_input *input)
{
    LOCKED(&registry->lock);

    input->symbols = g_array_new(false, false, sizeof(struct function_symbol));
    input->excluded = patch_exclusions_of(module);
    symbol_file_each_symbol(module->file, add_symbol, input);
    return symbol_file_open_at(module->file, path);
}

static bool is_chosen(void *context, uint64_t address)
{
    const struct plan_input *input = context;

    return module_choice_has(input->chosen, address) &&
           !g_hash_table_contains(input->excluded, GSIZE_TO_POINTER(address));
}

static void add_excluded(GArray *unpatched, const struct plan_input *input)
{
    GHashTableIter all;
    void *address, *reason;

    for (g_hash_table_iter_init(&all, input->excluded);
         g_hash_table_iter_next(&all, &address, &reason);) {
        const struct unpatched_function function = {GPOINTER_TO_SIZE(address), reason};
        if (reason && module_choice_has(input->chosen, function.address))
            g_array_append_val(unpatched, function);
    }
}

static bool lists(const GArray *unpatched, uint64_t address)
{
    for (guint i = 0; i < unpatched->len; i++)
        if (g_array_index(unpatched, struct unpatched_function, i).address == address)
            return true;
    return false;
}

/* An allocator with one function unhooked would seem to leak. */
static struct plan *plan_with_all_detours_or_none(struct plan_request request, GError **error)
{
    struct plan *plan = plan_new(&request, error);

    if (!plan || !plan->failed_detour.reason)
        return plan;
    const struct unpatched_function failed = plan->failed_detour;
    plan_free(plan);
    request.detours = NULL;
    if ((plan = plan_new(&request, error)) && !lists(plan->unpatched, failed.address))
        g_array_append_val(plan->unpatched, failed);
    return plan;
}

static struct plan *plan_module(struct patch_plans *plans, struct module *module, const char *path,
                                GError **error)
{
    struct plan_input input = {module->file, patch_choice_of(plans->choice, module)};
    struct elf_image *image = read_module(plans->symbols, module, path, &input);
    const struct linked_allocator *allocator = input.chosen->allocator;
    g_autoptr(GHashTable) captures = value_plans_captures(plans->values, module, input.chosen);
    const struct plan_request request = {image,
                                         input.symbols,
                                         is_chosen,
                                         &input,
                                         MAX(usable_processors(), 1),
                                         allocator ? allocator->functions : NULL,
                                         captures};
    struct plan *plan = image ? plan_with_all_detours_or_none(request, error)
                              : unreadable(error, "its file cannot be read, or has been replaced");

    if (plan) {
        add_excluded(plan->unpatched, &input);
        value_plans_add_plan(plans->values, module, plan);
    }
    g_clear_pointer(&image, elf_image_free);
    g_array_unref(input.symbols);
    g_hash_table_unref(input.excluded);
    return plan;
}

static void share(struct module_plan *state, GBytes *bytes, struct arena *arena)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    void *block = arena_allocate(arena, block_size(size));

    state->plan = block;
    if (block)
        state->grant = (struct plan_grant){arena_offset(arena, memcpy(block, data, size)), size};
    else
        state->refusal = g_strdup("the session's shared memory has no room for the plan");
}

static void make_plan(struct patch_plans *plans, struct module *module, const char *path,
                      struct arena *arena, struct module_plan *state)
{
    g_autoptr(GError) error = NULL;
    struct plan *plan = plan_module(plans, module, path, &error);

    state->grant.size = 0;
    g_clear_pointer(&state->refusal, g_free);
    g_clear_pointer(&state->unpatched, g_array_unref);
    state->unpatched = g_array_new(false, false, sizeof(struct unpatched_function));
    if (!plan) {
        state->refusal = g_strdup(error->message);
        return;
    }
    state->planned = plan->patched;
    g_array_append_vals(state->unpatched, plan->unpatched->data, plan->unpatched->len);
    if (plan->bytes)
        share(state, plan->bytes, arena);
    plan_free(plan);
}

const struct plan_grant *patch_plans_grant(struct patch_plans *plans, struct module *module,
                                           pid_t pid, struct arena *arena)
{
    if (!patch_choice_of(plans->choice, module))
        return NULL;
    struct module_plan *state = find_or_add(plans, module);
    g_autofree char *path = procfs_path(pid, module->path);
    struct stat version;

    /* A build id does not prove that the code is the same, and a stub runs a copy of some of it. */
    if (stat(path, &version) != 0)
        version = state->version;
    if (!state->unpatched || !same_file_version(&version, &state->version))
        make_plan(plans, module, path, arena, state);
    state->version = version;
    return state->grant.size > 0 ? &state->grant : NULL;
}

void patch_plans_add_request(struct patch_plans *plans, struct module *module,
                             const struct patch_request *request)
{
    find_or_add(plans, module)->is_programs |= !request->is_for_runtime;
}

void patch_plans_withhold(struct patch_plans *plans, struct module *module)
{
    find_or_add(plans, module)->was_withheld = true;
}

void patch_plans_add_stubs(struct patch_plans *plans, const struct mapping *mapping, uint64_t stubs)
{
    const struct module_plan *state = g_hash_table_lookup(plans->by_module, mapping->module);

    if (state && state->grant.size > 0 && stubs > 0 && stubs <= SLOT_VALUE_MASK)
        stub_map_add(plans->places, &(struct patched_place){*mapping, state->plan, stubs});
}

struct stub_map *patch_plans_places(const struct patch_plans *plans)
{
    return plans->places;
}

void patch_plans_add_result(struct patch_plans *plans, struct module *module,
                            const struct patch_result *result)
{
    struct module_plan *state = g_hash_table_lookup(plans->by_module, module);

    if (!state || state->grant.size == 0)
        return;
    state->has_detours |= result->has_detours != 0;
    state->was_forbidden |= result->outcome == PATCH_FORBIDDEN;
    state->lacked_room |= result->outcome == PATCH_NO_ROOM;
    if (result->outcome == PATCH_DONE && result->altered_functions <= state->planned) {
        state->patched = MAX(state->patched, state->planned - result->altered_functions);
        state->altered = MAX(state->altered, result->altered_functions);
    }
}

bool patch_plans_has_detours(const struct patch_plans *plans, const struct module *module)
{
    const struct module_plan *state = g_hash_table_lookup(plans->by_module, module);

    return state && state->has_detours;
}

static void export_unpatched(struct symbol_registry *symbols, struct module *module,
                             const GArray *unpatched, struct profile_builder *builder)
{
    LOCKED(&symbols->lock);

    for (guint i = 0; i < unpatched->len; i++) {
        const struct unpatched_function *function =
            &g_array_index(unpatched, struct unpatched_function, i);
        const struct symbol *symbol = symbol_file_callee(module->file, function->address);
        const struct profile_unpatched row = {
            {symbol->name, symbol->file, symbol->line, module->id, function->address},
            function->reason};
        profile_builder_add(builder, SCHEMA_UNPATCHED, &row);
    }
}

/* A library of data alone has nothing to patch, whenever it is loaded. */
static bool may_have_functions(struct symbol_registry *symbols, struct module *module)
{
    LOCKED(&symbols->lock);
    struct machine_code *code = machine_code_open(module->file);
    const bool may_have = !code || machine_code_parts(code)->len > 0;

    g_clear_pointer(&code, machine_code_free);
    return may_have;
}

/* Returns why the module was not patched, in some process at least, or NULL. */
static const char *failure_of(struct patch_plans *plans, struct module *module)
{
    const struct module_plan *state = g_hash_table_lookup(plans->by_module, module);

    if (!state && !may_have_functions(plans->symbols, module))
        return NULL;
    if (!state)
        return "the code may already have been running, as it is after a late join, or when a "
               "threaded program loads a library that has no _init";
    if (state->refusal)
        return state->refusal;
    if (state->was_forbidden)
        return "the system does not let code be changed (MDWE, mseal or SELinux); the rest is "
               "recorded";
    if (state->was_withheld)
        return "a seccomp filter might have killed the process for changing code; the rest is "
               "recorded";
    return state->lacked_room ? "there was no memory, or no free address nearby, for the stubs"
                              : NULL;
}

/* Warns in one line of all the modules whose failure is that of module `first`, and clears their
 * failures. */
static void report_failure(const GPtrArray *modules, const char **failures, guint first,
                           struct diagnostics *diagnostics)
{
    g_autoptr(GString) text = g_string_new(DIAGNOSTIC_WARNING);
    const char *failure = failures[first];
    unsigned count = 0;

    for (guint i = first; i < modules->len; i++) {
        if (g_strcmp0(failures[i], failure) != 0)
            continue;
        g_autofree char *name =
            g_filename_display_basename(((struct module *)modules->pdata[i])->path);
        if (count++ < MAX_NAMED_MODULES)
            g_string_append_printf(text, "%s%s", count > 1 ? ", " : "", name);
        failures[i] = NULL;
    }
    if (count > MAX_NAMED_MODULES)
        g_string_append_printf(text, " and %u more", count - MAX_NAMED_MODULES);
    g_string_append_printf(text, " %s not patched: %s", count > 1 ? "were" : "was", failure);
    diagnostics_add(diagnostics, text->str, 0);
}

static void report_failures(struct patch_plans *plans, const GPtrArray *modules,
                            struct diagnostics *diagnostics)
{
    g_autofree const char **failures = g_new(const char *, modules->len);

    for (guint i = 0; i < modules->len; i++)
        failures[i] = failure_of(plans, modules->pdata[i]);
    for (guint i = 0; i < modules->len; i++)
        if (failures[i])
            report_failure(modules, failures, i, diagnostics);
}

static void report_altered(uint64_t count, struct diagnostics *diagnostics)
{
    g_autofree char *text = g_strdup_printf(
        DIAGNOSTIC_WARNING "%s %s not patched: the code in memory differed from the file's, as it "
                           "does at a debugger's breakpoint",
        counted(count, "function").text, count > 1 ? "were" : "was");

    diagnostics_add(diagnostics, text, 0);
}

/* A library that the runtime loads is patched, in case the program comes to use it. It is not worth
 * a mention unless a pattern names its functions. */
static GPtrArray *modules_to_report(struct patch_plans *plans)
{
    GPtrArray *modules = patch_choice_modules(plans->choice);

    for (guint i = modules->len; i-- > 0;) {
        const struct module_plan *state = g_hash_table_lookup(plans->by_module, modules->pdata[i]);
        if (state && !state->is_programs &&
            g_hash_table_size(patch_choice_of(plans->choice, modules->pdata[i])->chosen) == 0)
            g_ptr_array_remove_index(modules, i);
    }
    return modules;
}

void patch_plans_export(struct patch_plans *plans, struct profile *profile,
                        struct diagnostics *diagnostics)
{
    g_autoptr(GPtrArray) modules = modules_to_report(plans);
    struct profile_builder *builder = profile_builder_new(profile);
    uint64_t altered = 0;

    for (guint i = 0; i < modules->len; i++) {
        const struct module_plan *state = g_hash_table_lookup(plans->by_module, modules->pdata[i]);
        if (!state || !state->unpatched)
            continue;
        profile->run.patched_functions += state->patched;
        altered += state->altered;
        export_unpatched(plans->symbols, modules->pdata[i], state->unpatched, builder);
    }
    profile_builder_free(builder);
    report_failures(plans, modules, diagnostics);
    value_plans_report(plans->values, diagnostics);
    if (altered > 0)
        report_altered(altered, diagnostics);
}
