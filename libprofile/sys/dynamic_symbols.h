/* Reads a loaded module's dynamic section and symbols. It takes no lock, and calls nothing in libc,
 * so it works before the runtime is relocated. */
#ifndef LIBPROFILE_SYS_DYNAMIC_SYMBOLS_H
#define LIBPROFILE_SYS_DYNAMIC_SYMBOLS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dynamic_section {
    Elf64_Dyn *entries;
    uint64_t bias; /* of the module */
};

static inline struct dynamic_section dynamic_section_of(const struct link_map *module)
{
    return (struct dynamic_section){module->l_ld, module->l_addr};
}

/* The entry with that tag, or NULL. */
Elf64_Dyn *dynamic_entry(struct dynamic_section section, int64_t tag);

/* The address that the entry with that tag gives, or NULL. */
const void *dynamic_table(struct dynamic_section section, int64_t tag);

/* The relocations that the tag `table` locates and the tag `size` measures. */
struct relocation_list {
    const Elf64_Rela *start, *end;
};
struct relocation_list dynamic_relocations(struct dynamic_section section, int64_t table,
                                           int64_t size);

/* The symbol that a relocation refers to, and a symbol's name. */
const Elf64_Sym *dynamic_symbol_of(struct dynamic_section section, const Elf64_Rela *relocation);
const char *dynamic_symbol_name(struct dynamic_section section, const Elf64_Sym *symbol);

/* The version that a relocation asks of its symbol, or NULL. */
const char *dynamic_version_of(struct dynamic_section section, const Elf64_Rela *relocation);

/* The module's definition of the name, in its default version, or NULL. */
const Elf64_Sym *dynamic_symbol_find(struct dynamic_section section, const char *name);

/* The definition that the loader would choose for an import, or NULL. One whose `version` is NULL
 * gets the oldest. */
const Elf64_Sym *dynamic_symbol_for_import(struct dynamic_section section, const char *name,
                                           const char *version);

/* The address of a definition. It is NULL for none, and for an ifunc, which has only a resolver's.
 */
static inline void *dynamic_symbol_address(struct dynamic_section section, const Elf64_Sym *symbol)
{
    return symbol && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC
               ? (void *)(section.bias + symbol->st_value)
               : NULL;
}

/* Whether the module refers to the name, and leaves it to others to define. */
bool dynamic_symbol_is_imported(struct dynamic_section section, const char *name);

#endif
