#include "libprofile/process/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libprofile/loader/namespaces.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/module_list.h"
#include "libprofile/unwind/unwind_rules.h"
#include "protocol/kernel.h"
#include "protocol/line.h"

enum { MAX_MODULES = 8192 };

struct known_module {
    struct loaded_module loaded;
    uint64_t identity; /* tells it from another that was loaded at the same address */
    bool still_loaded, is_new, has_started;
};

/* All of this is guarded by the loader's lock, which dl_iterate_phdr holds. */
static struct known_module known[MAX_MODULES];
static size_t known_count, search_hint;
static uint64_t changes_published;
static struct module_request request;
static char batch[MAILBOX_BODY_BYTES]; /* of requests, since each round trip takes long */
static size_t batch_size;
static void (*on_unload)(uint64_t start);

const Elf64_Phdr *module_segment(const struct loaded_module *module, uint32_t type)
{
    for (unsigned i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

void *module_contents(const struct loaded_module *module, uint32_t type)
{
    const Elf64_Phdr *segment = module_segment(module, type);

    return segment ? (void *)(module->bias + segment->p_vaddr) : NULL;
}

static size_t align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static void read_build_id(const char *notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t description = align_up(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            description + note->n_descsz <= size && note->n_descsz <= MAX_BUILD_ID_BYTES &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            memcpy(request.build_id, notes + description, note->n_descsz);
            request.build_id_size = note->n_descsz;
        }
        at = align_up(description + note->n_descsz, alignment);
    }
}

/* The loader gives the executable no name, and what the kernel ran may be the loader itself or an
 * emulator. Empty if the file has no path: the manager then opens what the kernel ran. */
static const char *executable_path(void)
{
    static char path[PATH_MAX];
    static bool is_known;

    if (is_known)
        return path;
    is_known = true;
    struct line line = line_in(path, sizeof path);
    if (!getauxval(AT_BASE))
        line_add(&line, program_invocation_name);
    else
        KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    if (KERNEL(faccessat, AT_FDCWD, path, F_OK) < 0)
        path[0] = '\0';
    return path;
}

/* The kernel maps the loader, and leaves the gaps between its segments free. In older builds those
 * are 2 MiB wide, and other modules come to lie there. So the loader ends at its first such gap. */
static bool follows_gap(const struct dl_phdr_info *module, uint64_t start)
{
    const uint64_t page_size = getauxval(AT_PAGESZ);

    return module->dlpi_addr == _r_debug.r_ldbase && request.end != 0 &&
           start / page_size > (request.end + page_size - 1) / page_size;
}

/* Fills in the request and returns its size. */
static size_t describe(const struct dl_phdr_info *module)
{
    memset(&request, 0, offsetof(struct module_request, path));
    request.bias = module->dlpi_addr;
    request.is_executable = !*module->dlpi_name;
    request.start = UINT64_MAX;
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uint64_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_NOTE)
            read_build_id((const char *)start, part->p_memsz, part->p_align == 8 ? 8 : 4);
        if (part->p_type == PT_LOAD && start < request.start)
            request.start = start;
        if (part->p_type == PT_LOAD && start + part->p_memsz > request.end &&
            !follows_gap(module, start))
            request.end = start + part->p_memsz;
    }
    struct line path = line_in(request.path, sizeof request.path);
    line_add(&path, *module->dlpi_name ? module->dlpi_name : executable_path());
    return offsetof(struct module_request, path) + path.length + 1;
}

static struct loaded_module last_described(const struct dl_phdr_info *module)
{
    return (struct loaded_module){request.start, request.end, request.bias, module->dlpi_phdr,
                                  module->dlpi_phnum};
}

static uint64_t request_identity(size_t size)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)&request)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The loader lists modules in the order they were loaded, so the hint is nearly always right. */
static struct known_module *find(uint64_t identity)
{
    for (size_t tried = 0; tried < known_count; tried++) {
        struct known_module *module = &known[search_hint++ % known_count];
        if (module->identity == identity)
            return module;
    }
    return NULL;
}

static int mark_if_known(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct known_module *found = find(request_identity(describe(module)));

    if (found) {
        found->still_loaded = true;
        found->loaded.segments = module->dlpi_phdr;
    }
    return 0;
}

static void publish_unloaded(void)
{
    size_t kept = 0;

    for (size_t i = 0; i < known_count; i++) {
        if (known[i].still_loaded) {
            known[kept] = known[i];
            known[kept++].still_loaded = false;
        } else {
            const struct loaded_module *gone = &known[i].loaded;
            unwind_rules_forget(gone->start, gone->end);
            if (on_unload)
                on_unload(gone->start);
            process_request(REQUEST_MODULE_UNLOAD, &gone->start, sizeof gone->start, NULL, 0);
        }
    }
    known_count = kept;
}

static void send_batch(void)
{
    if (batch_size > 0)
        process_request(REQUEST_MODULE_LOAD, batch, batch_size, NULL, 0);
    batch_size = 0;
}

static int publish_if_new(struct dl_phdr_info *module, size_t size, void *is_in_other_namespace)
{
    (void)size;
    size_t request_size = describe(module);
    uint64_t identity = request_identity(request_size);

    if (find(identity) || known_count == MAX_MODULES)
        return 0;
    known[known_count] = (struct known_module){last_described(module), identity, .is_new = true};
    known[known_count++].loaded.is_in_other_namespace = *(const bool *)is_in_other_namespace;
    const size_t padded_size = module_request_size(strlen(request.path));
    if (batch_size + padded_size > sizeof batch)
        send_batch();
    memcpy(batch + batch_size, &request, request_size);
    batch_size += padded_size;
    return 0;
}

/* The lock is recursive, so the outer iteration serves to hold it over both inner ones. Unloads go
 * first, since a new module may have the address of an old one. */
static int compare_under_lock(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    uint64_t changes = first->dlpi_adds + first->dlpi_subs;

    if (changes != changes_published) {
        module_list_walk(mark_if_known, NULL);
        namespaces_iterate(mark_if_known, NULL);
        publish_unloaded();
        module_list_walk(publish_if_new, &(bool){false});
        if (namespaces_iterate(publish_if_new, &(bool){true}))
            changes_published = changes;
        send_batch();
    }
    return 1;
}

void modules_publish_changes(void)
{
    if (process_is_traced())
        module_list_walk(compare_under_lock, NULL);
}

struct module_search {
    bool (*take)(struct known_module *module, uint64_t address);
    uint64_t address;
    struct loaded_module *found;
    bool is_found;
};

static int search_under_lock(struct dl_phdr_info *first, size_t size, void *argument)
{
    (void)first, (void)size;
    struct module_search *search = argument;

    for (size_t i = 0; i < known_count && !search->is_found; i++)
        if ((search->is_found = search->take(&known[i], search->address)))
            *search->found = known[i].loaded;
    return 1;
}

static bool take_if_new(struct known_module *module, uint64_t address)
{
    (void)address;
    const bool is_new = module->is_new;

    module->is_new = false;
    return is_new;
}

/* If its _init has run before, it was closed and opened again before anyone looked. */
static bool take_if_starting(struct known_module *module, uint64_t address)
{
    if (address < module->loaded.start || address >= module->loaded.end)
        return false;
    module->is_new |= module->has_started;
    module->has_started = true;
    return take_if_new(module, address);
}

bool modules_take_starting(uint64_t address, struct loaded_module *module)
{
    struct module_search search = {take_if_starting, address, module};

    module_list_walk(search_under_lock, &search);
    return search.is_found;
}

bool modules_take_new(struct loaded_module *module)
{
    struct module_search search = {take_if_new, .found = module};

    module_list_walk(search_under_lock, &search);
    return search.is_found;
}

static bool take_if_in_other_namespace(struct known_module *module, uint64_t address)
{
    return module->loaded.is_in_other_namespace && take_if_new(module, address);
}

bool modules_take_from_other_namespace(struct loaded_module *module)
{
    struct module_search search = {take_if_in_other_namespace, .found = module};

    module_list_walk(search_under_lock, &search);
    return search.is_found;
}

static int count_loads(struct dl_phdr_info *first, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = first->dlpi_adds;
    return 1;
}

uint64_t modules_count_loads(void)
{
    uint64_t loads = 0;

    module_list_walk(count_loads, &loads);
    return loads;
}

void modules_on_unload(void (*callback)(uint64_t start))
{
    on_unload = callback;
}

static int forget_under_lock(struct dl_phdr_info *first, size_t size, void *unused)
{
    known_count = changes_published = 0;
    return compare_under_lock(first, size, unused);
}

void modules_publish_all(void)
{
    module_list_walk(forget_under_lock, NULL);
}
