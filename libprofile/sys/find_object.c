#include "libprofile/sys/find_object.h"

#include "libprofile/sys/module_list.h"
#include "libprofile/sys/real.h"

struct object_search {
    uint64_t address;
    struct dl_find_object *found;
};

static int take_if_contains(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    const struct object_search *search = argument;
    uint64_t start = UINT64_MAX, end = 0, eh_frame = 0, dynamic = 0;
    bool contains = false; /* another module may lie between the segments of the loader */

    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uint64_t address = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_EH_FRAME) {
            eh_frame = address;
        } else if (part->p_type == PT_DYNAMIC) {
            dynamic = address;
        } else if (part->p_type == PT_LOAD) {
            start = address < start ? address : start;
            end = address + part->p_memsz;
            contains |= search->address - address < part->p_memsz;
        }
    }
    if (!contains)
        return false;
    struct link_map *map = _r_debug.r_map;
    while (map && (uint64_t)map->l_ld != dynamic)
        map = map->l_next;
    *search->found = (struct dl_find_object){.dlfo_map_start = (void *)start,
                                             .dlfo_map_end = (void *)end,
                                             .dlfo_link_map = map,
                                             .dlfo_eh_frame = (void *)eh_frame};
    return true;
}

static int find_under_lock(void *address, struct dl_find_object *found)
{
    struct object_search search = {(uint64_t)address, found};

    return module_list_walk(take_if_contains, &search) ? 0 : -1;
}

DECLARE_REAL_OR(_dl_find_object, find_under_lock);

bool find_object(uint64_t address, struct dl_find_object *found)
{
    return REAL(_dl_find_object)((void *)address, found) == 0;
}
