#include "libprofile/loader/namespaces.h"

#include <stddef.h>
#include <string.h>

#include "libprofile/sys/find_object.h"
#include "libprofile/sys/module_list.h"

enum { INFO_SEGMENTS = 11 }; /* RTLD_DI_PHDR, which older headers lack */

/* glibc's r_debug_extended, which older headers lack. Only version 2 has the link. */
struct debug_namespace {
    struct r_debug base;
    const struct debug_namespace *next;
};

/* The executable may have a copy of _r_debug, which the loader does not keep up to date. */
static const struct debug_namespace *first_namespace(void)
{
    const Elf64_Dyn *entry = dynamic_entry(dynamic_section_of(_r_debug.r_map), DT_DEBUG);

    return entry && entry->d_un.d_ptr ? (const void *)entry->d_un.d_ptr : (const void *)&_r_debug;
}

bool namespace_at(unsigned index, const struct link_map **first)
{
    const struct debug_namespace *space = first_namespace();

    for (; space && index > 0; index--)
        space = space->base.r_version >= 2 ? space->next : NULL;
    *first = space ? space->base.r_map : NULL;
    return space;
}

static int take_segments(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct dl_phdr_info *info = argument;

    if (module->dlpi_name != info->dlpi_name)
        return false;
    info->dlpi_phdr = module->dlpi_phdr;
    info->dlpi_phnum = module->dlpi_phnum;
    return true;
}

/* dl_iterate_phdr lists only our own namespace. dlinfo clears dlerror, and needs glibc 2.36. */
static bool ask_for_segments(const struct link_map *module, struct dl_phdr_info *info)
{
    if (module_list_walk(take_segments, info))
        return true;
    const int count = dlinfo((void *)module, INFO_SEGMENTS, &info->dlpi_phdr);

    (void)dlerror();
    info->dlpi_phnum = (uint16_t)count;
    return count > 0;
}

bool namespace_describe(const struct link_map *module, struct dl_phdr_info *info)
{
    struct dl_find_object found;

    if (!find_object((uint64_t)module->l_ld, &found) || found.dlfo_link_map != module)
        return false;
    *info = (struct dl_phdr_info){module->l_addr, module->l_name};
    const Elf64_Ehdr *header = found.dlfo_map_start;

    /* Tools such as patchelf move the table, to where its offset in the file tells nothing. */
    if (module == _r_debug.r_map || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff != sizeof *header)
        return ask_for_segments(module, info);
    info->dlpi_phdr = (const Elf64_Phdr *)(header + 1);
    info->dlpi_phnum = header->e_phnum;
    return true;
}

bool namespaces_iterate(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    const struct link_map *module;
    struct dl_phdr_info info;
    bool is_complete = true;

    for (unsigned index = 1; namespace_at(index, &module); index++)
        for (; module; module = module->l_next) {
            if (namespace_describe(module, &info))
                callback(&info, offsetof(struct dl_phdr_info, dlpi_adds), argument);
            else if (module->l_addr != _r_debug.r_ldbase)
                is_complete = false;
        }
    return is_complete;
}

const struct link_map *namespace_first(const struct link_map *module)
{
    while (module && module->l_prev)
        module = module->l_prev;
    return module;
}

static int starts_with_executable(struct dl_phdr_info *first, size_t size, void *module)
{
    (void)first, (void)size;
    return namespace_first(module) == _r_debug.r_map ? 1 : -1;
}

bool is_in_first_namespace(const struct link_map *module)
{
    const struct link_map *unused;

    return !namespace_at(1, &unused) ||
           module_list_walk(starts_with_executable, (void *)module) > 0;
}

const struct link_map *namespace_libc(const struct link_map *module)
{
    module = namespace_first(module);
    while (module && !module_export(module, "gnu_get_libc_version"))
        module = module->l_next;
    return module;
}

/* The count is libc's own, which it exports for debuggers. It includes the first thread. */
bool namespace_may_have_threads(uint64_t address)
{
    const struct link_map *libc = namespace_libc(module_at((const void *)address));
    const volatile unsigned *threads = libc ? module_export(libc, "__nptl_nthreads") : NULL;

    return libc && (!threads || *threads != 1);
}

void *module_export(const struct link_map *module, const char *name)
{
    const struct dynamic_section section = dynamic_section_of(module);

    return dynamic_symbol_address(section, dynamic_symbol_find(section, name));
}

const struct link_map *module_at(const void *address)
{
    struct dl_find_object found;

    return find_object((uint64_t)address, &found) ? found.dlfo_link_map : NULL;
}
