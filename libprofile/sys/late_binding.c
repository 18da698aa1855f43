/* Nearly always just one other module defines the name, and we read its symbol table ourselves.
 * dlsym would allocate when it fails, clear a pending dlerror, and wait for any thread that is
 * running a library's constructors. If several modules define it, the right one is that to which
 * the caller's sibling function is bound. Only without a sibling is the choice left to the
 * loader. */
#include "libprofile/sys/late_binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/hash.h"
#include "libprofile/sys/dynamic_symbols.h"
#include "libprofile/sys/module_list.h"
#include "libprofile/sys/relocation.h"

enum { CACHE_BITS = 8 };

/* `check` is the key mixed with the address, so that a torn entry is only a miss. */
static struct {
    _Atomic uint64_t check, address;
} cache[1 << CACHE_BITS];

static _Atomic uint64_t generation;

struct search {
    const char *name;
    uint64_t within; /* an address in the one module to search; 0 for all */
    uint64_t address;
    unsigned definitions;
};

/* Returns an empty section for our own library, and for a module that does not contain `within`. */
static struct dynamic_section section_to_search(const struct dl_phdr_info *module, uint64_t within)
{
    Elf64_Dyn *dynamic = NULL;
    bool is_wanted = !within;

    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uint64_t start = module->dlpi_addr + part->p_vaddr;
        is_wanted |= part->p_type == PT_LOAD && within - start < part->p_memsz;
        if (part->p_type == PT_DYNAMIC)
            dynamic = (Elf64_Dyn *)start;
    }
    return (struct dynamic_section){is_wanted && dynamic != _DYNAMIC ? dynamic : NULL,
                                    module->dlpi_addr};
}

static int find_definitions(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const Elf64_Sym *symbol =
        dynamic_symbol_find(section_to_search(module, search->within), search->name);

    if (symbol) {
        search->address = module->dlpi_addr + symbol->st_value;
        search->definitions++;
    }
    return 0;
}

unsigned definitions_elsewhere(const char *name)
{
    struct search search = {.name = name};

    module_list_walk(find_definitions, &search);
    return search.definitions;
}

/* Finds the address to which the module's own calls of the function are bound. */
static int find_binding(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const struct dynamic_section section = section_to_search(module, search->within);
    const struct relocation_list calls = dynamic_relocations(section, DT_JMPREL, DT_PLTRELSZ);

    if (!calls.start)
        return 0;
    for (const Elf64_Rela *call = calls.start; call < calls.end; call++)
        if (strcmp(dynamic_symbol_name(section, dynamic_symbol_of(section, call)), search->name) ==
            0)
            search->address = *(const uint64_t *)(module->dlpi_addr + call->r_offset);
    return 1;
}

/* The global scope comes first, then the caller's own dependencies. */
static void *ask_loader(const char *name, const void *caller)
{
    void *address = dlsym(RTLD_NEXT, name), *handle;
    Dl_info module;

    if (!address && dladdr(caller, &module) &&
        (handle = dlmopen(LM_ID_BASE, module.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
        address = dlsym(handle, name);
        dlclose(handle);
    }
    (void)dlerror();
    return address;
}

static uint64_t look_up(const char *name, const char *sibling, const void *caller)
{
    ensure_relocated();
    const int saved_errno = errno;
    struct search binding = {sibling, (uint64_t)caller}, search = {name};

    if (sibling)
        module_list_walk(find_binding, &binding);
    search.within = binding.address;
    module_list_walk(find_definitions, &search);
    if (search.within && !search.address)
        return look_up(name, NULL, caller);
    void *chosen = search.definitions > 1 ? ask_loader(name, caller) : NULL;
    errno = saved_errno;
    return chosen ? (uint64_t)chosen : search.address;
}

void *late_binding(const char *name, const char *sibling, const void *caller)
{
    const uint64_t key =
        hash_mix(hash_mix(hash_mix((uint64_t)name) + (uint64_t)caller) + generation);
    __typeof__(&cache[0]) entry = &cache[key >> (64 - CACHE_BITS)];
    uint64_t address = entry->address;

    if ((entry->check ^ address) != key) {
        entry->address = address = look_up(name, sibling, caller);
        entry->check = key ^ address;
    }
    return (void *)address;
}

void late_bindings_forget(void)
{
    generation++;
}
