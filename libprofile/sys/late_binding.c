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

enum { CACHE_BITS = 8 };

/* `check` is the key mixed with the address, so that a torn entry is only a miss. */
static struct {
    _Atomic uint64_t check, address;
} cache[1 << CACHE_BITS];

static _Atomic uint64_t generation;

struct dynamic_symbols {
    const Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash;
    const Elf64_Rela *calls;
    size_t call_bytes;
};

struct search {
    const char *name;
    uint64_t within; /* an address in the one module to search; 0 for all */
    uint64_t address;
    unsigned definitions;
};

static struct dynamic_symbols symbol_table_at(const Elf64_Dyn *entry, uint64_t bias)
{
    struct dynamic_symbols table = {0};

    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader has relocated these, unless the section is read-only. */
        const void *at = (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0));
        if (entry->d_tag == DT_SYMTAB)
            table.symbols = at;
        else if (entry->d_tag == DT_STRTAB)
            table.strings = at;
        else if (entry->d_tag == DT_GNU_HASH)
            table.gnu_hash = at;
        else if (entry->d_tag == DT_HASH)
            table.sysv_hash = at;
        else if (entry->d_tag == DT_JMPREL)
            table.calls = at;
        else if (entry->d_tag == DT_PLTRELSZ)
            table.call_bytes = entry->d_un.d_val;
    }
    return table;
}

static bool defines(const struct dynamic_symbols *table, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &table->symbols[index];

    return symbol->st_shndx != SHN_UNDEF && strcmp(table->strings + symbol->st_name, name) == 0;
}

static uint32_t find_by_gnu_hash(const struct dynamic_symbols *table, const char *name)
{
    const uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];
    uint32_t hash = 5381;

    for (const char *next = name; *next; next++)
        hash = hash * 33 + (uint8_t)*next;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if (defines(table, index, name))
            return index;
        if (buckets[bucket_count + index - first_hashed] & 1)
            break;
    }
    return STN_UNDEF;
}

static uint32_t find_symbol(const struct dynamic_symbols *table, const char *name)
{
    if (table->gnu_hash)
        return find_by_gnu_hash(table, name);
    for (uint32_t index = 1; table->sysv_hash && index < table->sysv_hash[1]; index++)
        if (defines(table, index, name))
            return index;
    return STN_UNDEF;
}

/* Returns an empty table for our own library, and for a module that does not contain `within`. */
static struct dynamic_symbols table_to_search(const struct dl_phdr_info *module, uint64_t within)
{
    const Elf64_Dyn *dynamic = NULL;
    bool is_wanted = !within;

    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uint64_t start = module->dlpi_addr + part->p_vaddr;
        is_wanted |= part->p_type == PT_LOAD && within - start < part->p_memsz;
        if (part->p_type == PT_DYNAMIC)
            dynamic = (const Elf64_Dyn *)start;
    }
    return is_wanted && dynamic && dynamic != _DYNAMIC ? symbol_table_at(dynamic, module->dlpi_addr)
                                                       : (struct dynamic_symbols){0};
}

static int find_definitions(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const struct dynamic_symbols table = table_to_search(module, search->within);
    const uint32_t index = table.symbols && table.strings ? find_symbol(&table, search->name) : 0;

    if (index != STN_UNDEF) {
        search->address = module->dlpi_addr + table.symbols[index].st_value;
        search->definitions++;
    }
    return 0;
}

/* Finds the address to which the module's own calls of the function are bound. */
static int find_binding(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const struct dynamic_symbols table = table_to_search(module, search->within);

    if (!table.calls || !table.symbols || !table.strings)
        return 0;
    for (size_t i = 0; i < table.call_bytes / sizeof *table.calls; i++) {
        const Elf64_Sym *symbol = &table.symbols[ELF64_R_SYM(table.calls[i].r_info)];
        if (strcmp(table.strings + symbol->st_name, search->name) == 0)
            search->address = *(const uint64_t *)(module->dlpi_addr + table.calls[i].r_offset);
    }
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
    const int saved_errno = errno;
    struct search binding = {sibling, (uint64_t)caller}, search = {name};

    if (sibling)
        dl_iterate_phdr(find_binding, &binding);
    search.within = binding.address;
    dl_iterate_phdr(find_definitions, &search);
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
