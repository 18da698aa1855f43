// Linked with --wrap=_dl_find_object, this makes a static libgcc search for unwind tables as older
// ones and LLVM's do: through dl_iterate_phdr.
#include <link.h>

#include "../expect.h"

// The start of struct dl_find_object.
struct found_object {
    unsigned long flags, start, end, map, eh_frame;
};

static UNTRACED int take_if_contains(dl_phdr_info *module, size_t, void *argument)
{
    auto *found = static_cast<found_object *>(argument);
    bool contains = false;

    for (int i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr &part = module->dlpi_phdr[i];
        const unsigned long start = module->dlpi_addr + part.p_vaddr;
        contains |= part.p_type == PT_LOAD && found->start - start < part.p_memsz;
        if (part.p_type == PT_GNU_EH_FRAME)
            found->eh_frame = start;
    }
    return contains;
}

extern "C" UNTRACED int __wrap__dl_find_object(unsigned long address, found_object *found)
{
    *found = {0, address, address + 1, 0, 0};
    return dl_iterate_phdr(take_if_contains, found) ? 0 : -1;
}
