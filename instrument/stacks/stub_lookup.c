#include "instrument/stacks/stub_lookup.h"

#include <stddef.h>

#include "libprofile/sys/memory.h"
#include "libprofile/sys/stub_areas.h"

bool stub_lookup_object(uint64_t address, struct dl_find_object *found)
{
    const int index = stub_area_at(address);

    if (index < 0 || !find_object(stub_area(index)->module.start, found))
        return false;
    const struct plan_header *plan = stub_area_plan(index);
    found->dlfo_map_start = (void *)atomic_load(&stub_area(index)->stubs.start);
    found->dlfo_map_end = (void *)atomic_load(&stub_area(index)->stubs.end);
    found->dlfo_eh_frame = (char *)found->dlfo_map_start + plan->frame_index;
    return true;
}

/* No other caller may see a module that the loader does not know. The unwinders of gcc, of LLVM and
 * libunwind all pass a structure on the stack, with the address in one of its first words. */
static int area_searched_for(const uint64_t *words)
{
    enum { WORDS = 3, MAX_DISTANCE = 16 << 10 };
    int index = -1;

    if ((uint64_t)words - CALLER_STACK_POINTER() > MAX_DISTANCE || (uint64_t)words % sizeof *words)
        return -1;
    for (int i = 0; i < WORDS && index < 0 && memory_is_readable((uint64_t)&words[i]); i++)
        index = stub_area_at(words[i]);
    return index;
}

int stub_lookup_by_callback(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    const int index = area_searched_for(argument);

    if (index < 0)
        return 0;
    const struct plan_header *plan = stub_area_plan(index);
    const uint64_t index_size = plan->functions.offset - plan->frame_index;
    const Elf64_Phdr segments[] = {
        {PT_LOAD, PF_R | PF_X, .p_filesz = plan->functions.offset,
         .p_memsz = plan->functions.offset},
        {PT_GNU_EH_FRAME, PF_R, .p_vaddr = plan->frame_index, .p_filesz = index_size,
         .p_memsz = index_size},
    };
    struct dl_phdr_info area = {(uint64_t)plan, "", segments, sizeof segments / sizeof *segments};

    /* Without the counts of loads and unloads, an unwinder keeps no pointer to the segments. */
    return callback(&area, offsetof(struct dl_phdr_info, dlpi_adds), argument);
}
