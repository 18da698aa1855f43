/* Nothing here may need a relocation itself. It runs on the first thread's own stack, while the
 * process has no other thread. */
#include "libprofile/sys/relocation.h"

#include <link.h>
#include <stdalign.h>
#include <stddef.h>

#include "libprofile/sys/dynamic_symbols.h"

/* Older headers lack these. */
enum { TAG_PACKED_SIZE = 35, TAG_PACKED = 36 };

typedef uint64_t resolver(uint64_t hardware_capabilities, const void *more);

bool runtime_is_relocated;

/* Only the loader knows where our thread-local variables are. Until it says, they are here. */
static alignas(64) char early_thread_locals[4096];

/* The kernel's auxiliary vector is at the top of the stack. It leads to the executable, whose
 * dynamic section leads to the list that the loader keeps for debuggers. */
static const struct link_map *first_module(void)
{
    const volatile uint64_t *word = __builtin_frame_address(0);
    uint64_t bias = 0, dynamic = 0;

    while (word[0] != AT_PHDR || word[2] != AT_PHENT || word[3] != sizeof(Elf64_Phdr) ||
           word[4] != AT_PHNUM)
        word++;
    const Elf64_Phdr *parts = (const Elf64_Phdr *)word[1];
    for (const Elf64_Phdr *part = parts; part < parts + word[5]; part++) {
        if (part->p_type == PT_PHDR)
            bias = (uint64_t)parts - part->p_vaddr;
        else if (part->p_type == PT_DYNAMIC)
            dynamic = part->p_vaddr;
    }
    const Elf64_Dyn *debug =
        dynamic_entry((struct dynamic_section){(Elf64_Dyn *)(bias + dynamic), bias}, DT_DEBUG);
    return debug ? ((const struct r_debug *)debug->d_un.d_ptr)->r_map : NULL;
}

static const struct link_map *first_to_define(const struct link_map *module, const char *name)
{
    while (module && !dynamic_symbol_find(dynamic_section_of(module), name))
        module = module->l_next;
    return module;
}

/* The search starts at libc, since a module before it may not be relocated either. Before 2.34,
 * libpthread and libdl had some of its functions, and they may come just before it. */
static uint64_t address_of(const struct link_map *libc, const char *name)
{
    const struct link_map *module = first_to_define(libc, name);

    for (const struct link_map *before = libc; before && !module; before = before->l_prev)
        module = first_to_define(before, name);
    if (!module)
        return 0;
    const Elf64_Sym *symbol = dynamic_symbol_find(dynamic_section_of(module), name);
    const uint64_t address = module->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((resolver *)address)(0, NULL)
                                                           : address;
}

static uint64_t value_of(struct dynamic_section own, const Elf64_Rela *relocation,
                         const struct link_map *libc)
{
    const Elf64_Sym *symbol = dynamic_symbol_of(own, relocation);
    const uint64_t offset = symbol->st_value + (uint64_t)relocation->r_addend;

    switch (ELF64_R_TYPE(relocation->r_info)) {
    case RELOCATION_RELATIVE:
        return own.bias + offset;
    case RELOCATION_INDIRECT:
        return ((resolver *)(own.bias + offset))(0, NULL);
    case RELOCATION_THREAD_LOCAL:
        return (uint64_t)early_thread_locals + offset - thread_pointer();
    default:
        return symbol->st_shndx != SHN_UNDEF ? own.bias + offset
                                             : address_of(libc, dynamic_symbol_name(own, symbol)) +
                                                   (uint64_t)relocation->r_addend;
    }
}

/* Linkers put the indirect relocations last. */
static void apply(struct dynamic_section own, struct relocation_list list,
                  const struct link_map *libc)
{
    for (const Elf64_Rela *next = list.start; next < list.end; next++)
        if (ELF64_R_TYPE(next->r_info) != 0)
            *(uint64_t *)(own.bias + next->r_offset) = value_of(own, next, libc);
}

/* Packed relocations add to what is there, so the loader must not apply them again. An even entry
 * is a place, and an odd one is a bitmap of the 63 words that follow. */
static void apply_packed(struct dynamic_section own)
{
    const uint64_t *entries = dynamic_table(own, TAG_PACKED);
    Elf64_Dyn *size = dynamic_entry(own, TAG_PACKED_SIZE);
    uint64_t place = own.bias;

    if (!entries || !size)
        return;
    for (size_t i = 0; i < size->d_un.d_val / sizeof *entries; i++) {
        const bool is_bitmap = entries[i] & 1;
        const uint64_t bits = is_bitmap ? entries[i] >> 1 : 1;
        if (!is_bitmap)
            place = own.bias + entries[i];
        for (int bit = 0; bit < (is_bitmap ? 63 : 1); bit++, place += sizeof place)
            if (bits >> bit & 1)
                *(uint64_t *)place += own.bias;
    }
    size->d_un.d_val = 0;
}

void relocate_runtime(void)
{
    const struct link_map *module = first_module();
    const struct link_map *libc = first_to_define(module, "gnu_get_libc_version");

    while (module && module->l_addr != (uint64_t)__ehdr_start)
        module = module->l_next;
    if (!module)
        return;
    const struct dynamic_section own = dynamic_section_of(module);
    apply_packed(own);
    apply(own, dynamic_relocations(own, DT_RELA, DT_RELASZ), libc);
    apply(own, dynamic_relocations(own, DT_JMPREL, DT_PLTRELSZ), libc);
}
