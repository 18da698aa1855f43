#include "libprofile/sys/dynamic_symbols.h"

#include <stddef.h>

enum { OLDEST_VERSION = 2, VERSION_IS_HIDDEN = 0x8000 };

/* Which of a name's definitions is wanted: the default one, unless there is a `version`. */
struct wanted_symbol {
    const char *name;
    unsigned version; /* its index in the module that is searched */
};

Elf64_Dyn *dynamic_entry(struct dynamic_section section, int64_t tag)
{
    for (Elf64_Dyn *entry = section.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

const void *dynamic_table(struct dynamic_section section, int64_t tag)
{
    const Elf64_Dyn *entry = dynamic_entry(section, tag);

    if (!entry)
        return NULL;
    /* The loader has added the bias, unless the section is read-only. */
    return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < section.bias ? section.bias : 0));
}

struct relocation_list dynamic_relocations(struct dynamic_section section, int64_t table,
                                           int64_t size)
{
    const Elf64_Rela *start = dynamic_table(section, table);
    const Elf64_Dyn *bytes = dynamic_entry(section, size);

    return (struct relocation_list){
        start, start && bytes ? start + bytes->d_un.d_val / sizeof *start : start};
}

static const Elf64_Sym *symbol_at(struct dynamic_section section, size_t index)
{
    return (const Elf64_Sym *)dynamic_table(section, DT_SYMTAB) + index;
}

const Elf64_Sym *dynamic_symbol_of(struct dynamic_section section, const Elf64_Rela *relocation)
{
    return symbol_at(section, ELF64_R_SYM(relocation->r_info));
}

const char *dynamic_symbol_name(struct dynamic_section section, const Elf64_Sym *symbol)
{
    return (const char *)dynamic_table(section, DT_STRTAB) + symbol->st_name;
}

static const void *next_record(const void *record, uint32_t offset)
{
    return offset ? (const char *)record + offset : NULL;
}

const char *dynamic_version_of(struct dynamic_section section, const Elf64_Rela *relocation)
{
    const Elf64_Versym *versions = dynamic_table(section, DT_VERSYM);
    const unsigned index =
        versions ? versions[ELF64_R_SYM(relocation->r_info)] % VERSION_IS_HIDDEN : 0;

    for (const Elf64_Verneed *file = dynamic_table(section, DT_VERNEED); file;
         file = next_record(file, file->vn_next))
        for (const Elf64_Vernaux *version = next_record(file, file->vn_aux); version;
             version = next_record(version, version->vna_next))
            if (version->vna_other % VERSION_IS_HIDDEN == index)
                return (const char *)dynamic_table(section, DT_STRTAB) + version->vna_name;
    return NULL;
}

static bool is_same_name(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return *left == *right;
}

static bool defines(struct dynamic_section section, uint32_t index, struct wanted_symbol wanted)
{
    const Elf64_Sym *symbol = symbol_at(section, index);

    if (symbol->st_shndx == SHN_UNDEF ||
        !is_same_name(wanted.name, dynamic_symbol_name(section, symbol)))
        return false;
    const Elf64_Versym *versions = dynamic_table(section, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL)
        return true;
    return wanted.version ? versions[index] % VERSION_IS_HIDDEN == wanted.version
                          : !(versions[index] & VERSION_IS_HIDDEN);
}

static const Elf64_Sym *find_by_gnu_hash(struct dynamic_section section, const uint32_t *table,
                                         struct wanted_symbol wanted)
{
    const uint32_t bucket_count = table[0], first_hashed = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    uint32_t hash = 5381;

    for (const char *next = wanted.name; *next; next++)
        hash = hash * 33 + (uint8_t)*next;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        const uint32_t chained = buckets[bucket_count + index - first_hashed];
        if ((chained | 1) == (hash | 1) && defines(section, index, wanted))
            return symbol_at(section, index);
        if (chained & 1)
            break;
    }
    return NULL;
}

static const Elf64_Sym *find(struct dynamic_section section, struct wanted_symbol wanted)
{
    const uint32_t *gnu_hash = dynamic_table(section, DT_GNU_HASH);

    if (gnu_hash)
        return find_by_gnu_hash(section, gnu_hash, wanted);
    const uint32_t *sysv_hash = dynamic_table(section, DT_HASH);
    for (uint32_t index = 1; sysv_hash && index < sysv_hash[1]; index++)
        if (defines(section, index, wanted))
            return symbol_at(section, index);
    return NULL;
}

const Elf64_Sym *dynamic_symbol_find(struct dynamic_section section, const char *name)
{
    return find(section, (struct wanted_symbol){name});
}

/* A version that the module lacks gets an index that only a symbol without a version matches. */
static unsigned index_of_version(struct dynamic_section section, const char *version)
{
    const char *names = dynamic_table(section, DT_STRTAB);

    for (const Elf64_Verdef *entry = dynamic_table(section, DT_VERDEF); entry;
         entry = next_record(entry, entry->vd_next)) {
        const Elf64_Verdaux *name = next_record(entry, entry->vd_aux);
        if (name && is_same_name(version, names + name->vda_name))
            return entry->vd_ndx;
    }
    return VER_NDX_GLOBAL;
}

const Elf64_Sym *dynamic_symbol_for_import(struct dynamic_section section, const char *name,
                                           const char *version)
{
    const Elf64_Sym *symbol =
        find(section, (struct wanted_symbol){name, version ? index_of_version(section, version)
                                                           : OLDEST_VERSION});

    return symbol || version ? symbol : dynamic_symbol_find(section, name);
}

/* The second word of either hash table bounds the imports: GNU's lists only the symbols after them,
 * and the older one gives the number of all. */
bool dynamic_symbol_is_imported(struct dynamic_section section, const char *name)
{
    const uint32_t *gnu_hash = dynamic_table(section, DT_GNU_HASH);
    const uint32_t *hash = gnu_hash ? gnu_hash : dynamic_table(section, DT_HASH);
    const Elf64_Sym *symbols = dynamic_table(section, DT_SYMTAB);
    const char *names = dynamic_table(section, DT_STRTAB);

    for (uint32_t index = 1; hash && index < hash[1]; index++)
        if (symbols[index].st_shndx == SHN_UNDEF &&
            is_same_name(name, names + symbols[index].st_name))
            return true;
    return false;
}
