#include "instrument/stacks/stub_lookup.h"

#include <stddef.h>

#include "libprofile/sys/memory.h"
#include "libprofile/sys/stub_areas.h"
#include "libprofile/unwind/stack_walk.h"
#include "libprofile/unwind/stub_rules.h"
#include "protocol/unwind/eh_frame.h"

bool stub_lookup_object(uint64_t address, struct dl_find_object *found)
{
    struct unwind_tables tables;

    if (!stub_tables_at(address, &tables))
        return false;
    const int area = stub_area_at((uint64_t)tables.header);
    if (area < 0 || !find_object(stub_area(area)->module.start, found))
        return false;
    found->dlfo_map_start = (void *)tables.start;
    found->dlfo_map_end = (void *)tables.end;
    found->dlfo_eh_frame = (void *)tables.header;
    return true;
}

static NOINLINE bool is_frame_of_this_thread(uint64_t address)
{
    enum { MAX_FRAMES = 1024 };
    struct stack_walk walk = stack_walk_from(THIS_CALLER());

    for (int walked = 0; walked < MAX_FRAMES; walked++) {
        struct unwind_rule rule = unwind_rule_for(walk.frame.return_address);
        if (walk.frame.return_address - 1 == address)
            return true;
        if (!stack_walk_step(&walk, &rule))
            break;
    }
    return false;
}

/* No other caller may see a module that the loader does not know. The unwinders of gcc, of LLVM and
 * libunwind all pass a structure on the stack, with the address in one of its first words. A stale
 * word may look the same, so the thread must really be in that stub, interrupted by a signal. */
static bool is_search_for_stub(const uint64_t *words, struct unwind_tables *tables)
{
    enum { WORDS = 3, MAX_DISTANCE = 16 << 10 };
    const uint64_t own_word = (uint64_t)&words;

    if ((uint64_t)words - own_word > MAX_DISTANCE || (uint64_t)words % sizeof *words)
        return false;
    for (const uint64_t *word = words; word < words + WORDS; word++) {
        if (((uint64_t)word ^ own_word) >= STACK_PAGE_BYTES && !memory_is_readable((uint64_t)word))
            return false;
        if (stub_tables_at(*word, tables) && is_frame_of_this_thread(*word))
            return true;
    }
    return false;
}

int stub_lookup_by_callback(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    struct unwind_tables tables;

    if (is_in_runtime((uint64_t)callback) || !is_search_for_stub(argument, &tables))
        return 0;
    const struct eh_frame_header *index = tables.header;
    const uint64_t index_size = sizeof *index + index->count * sizeof *index->table;
    const Elf64_Phdr segments[] = {
        {PT_LOAD, PF_R | PF_X, .p_vaddr = tables.start, .p_filesz = tables.end - tables.start,
         .p_memsz = tables.end - tables.start},
        {PT_GNU_EH_FRAME, PF_R, .p_vaddr = (uint64_t)index, .p_filesz = index_size,
         .p_memsz = index_size},
    };
    struct dl_phdr_info module = {0, "", segments, sizeof segments / sizeof *segments};

    /* Without the counts of loads and unloads, an unwinder keeps no pointer to the segments. */
    return callback(&module, offsetof(struct dl_phdr_info, dlpi_adds), argument);
}
