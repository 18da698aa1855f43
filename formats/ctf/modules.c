#include "formats/ctf/modules.h"

#include <inttypes.h>

#include "formats/util/note_list.h"

struct ctf_module {
    uint64_t base, size;
    uint64_t bias;
    char *path;
    GString *build_id;
};

struct ctf_process {
    GPtrArray *modules; /* oldest first; a later one hides one unloaded from its addresses */
    GHashTable *functions;
};

struct ctf_modules {
    const struct ctf_symbols *symbols;
    struct function_table *functions;
    GPtrArray *notes;
    GHashTable *processes;
};

static void free_module(void *pointer)
{
    struct ctf_module *module = pointer;

    g_free(module->path);
    g_string_free(module->build_id, true);
    g_free(module);
}

static void free_process(void *pointer)
{
    struct ctf_process *process = pointer;

    g_ptr_array_unref(process->modules);
    g_hash_table_unref(process->functions);
    g_free(process);
}

struct ctf_modules *ctf_modules_new(const struct ctf_symbols *symbols,
                                    struct function_table *functions, GPtrArray *notes)
{
    struct ctf_modules *modules = g_new(struct ctf_modules, 1);

    *modules = (struct ctf_modules){symbols, functions, notes,
                                    g_hash_table_new_full(NULL, NULL, NULL, free_process)};
    return modules;
}

void ctf_modules_free(struct ctf_modules *modules)
{
    g_hash_table_unref(modules->processes);
    g_free(modules);
}

static struct ctf_process *process_of(struct ctf_modules *modules, uint64_t pid)
{
    struct ctf_process *process = g_hash_table_lookup(modules->processes, GSIZE_TO_POINTER(pid));

    if (!process) {
        process = g_new(struct ctf_process, 1);
        process->modules = g_ptr_array_new_with_free_func(free_module);
        process->functions = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(modules->processes, GSIZE_TO_POINTER(pid), process);
    }
    return process;
}

static struct ctf_module *module_at(const struct ctf_process *process, uint64_t address)
{
    for (guint i = process->modules->len; i-- > 0;) {
        struct ctf_module *module = process->modules->pdata[i];

        if (address - module->base < module->size)
            return module;
    }
    return NULL;
}

static void add_module(struct ctf_process *process, const struct flat_event *event)
{
    struct ctf_module *module = g_new(struct ctf_module, 1);
    struct fxt_string path = flat_event_text(event, "path");
    bool is_fixed = flat_event_field(event, "is_pic") && !flat_event_number(event, "is_pic");

    module->base = flat_event_number(event, "baddr");
    module->size = flat_event_number(event, "memsz");
    module->bias = is_fixed ? 0 : module->base;
    module->path = g_strndup(path.text, path.length);
    module->build_id = g_string_new(NULL);
    g_ptr_array_add(process->modules, module);
    g_hash_table_remove_all(process->functions);
}

void ctf_modules_feed(struct ctf_modules *modules, uint64_t pid, const struct flat_event *event)
{
    static const char *const systems[] = {"lttng_ust_statedump", "lttng_ust_lib", "lttng_ust_dl",
                                          NULL};

    if (!g_strv_contains(systems, event->system))
        return;

    struct ctf_process *process = process_of(modules, pid);
    struct ctf_module *module = module_at(process, flat_event_number(event, "baddr"));
    struct fxt_string build_id = flat_event_text(event, "build_id");
    if (flat_event_field(event, "memsz"))
        add_module(process, event);
    else if (module && module->build_id->len == 0)
        g_string_append_len(module->build_id, build_id.text, (gssize)build_id.length);
}

static const struct named_function *describe(struct ctf_modules *modules,
                                             const struct ctf_module *module, uint64_t address)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) source = g_string_new(NULL);

    if (module) {
        const char *problem =
            modules->symbols->describe(modules->symbols->context, module->path,
                                       module->build_id->str, address - module->bias, name, source);
        if (problem)
            note_list_add(modules->notes, "no names for the functions of %s: %s", module->path,
                          problem);
    } else {
        g_string_printf(name, "0x%" PRIx64, address);
        note_list_add(modules->notes,
                      "some functions are in no known module and keep their address: "
                      "record 'lttng_ust_statedump:*' and 'lttng_ust_lib:*' too");
    }
    return function_table_intern(modules->functions, fxt_string(name->str),
                                 fxt_string(source->str));
}

const struct named_function *ctf_modules_function(struct ctf_modules *modules, uint64_t pid,
                                                  uint64_t address)
{
    struct ctf_process *process = process_of(modules, pid);
    const struct named_function *function =
        g_hash_table_lookup(process->functions, GSIZE_TO_POINTER(address));

    if (!function) {
        function = describe(modules, module_at(process, address), address);
        g_hash_table_insert(process->functions, GSIZE_TO_POINTER(address), (void *)function);
    }
    return function;
}
