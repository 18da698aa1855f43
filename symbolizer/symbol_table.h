/* A module's ELF symbols, sorted by address. Of several symbols at one address, the most public one
 * stands for all. */
#ifndef SYMBOLIZER_SYMBOL_TABLE_H
#define SYMBOLIZER_SYMBOL_TABLE_H

#include "symbolizer/elf_image.h"
#include "symbolizer/plt.h"

struct elf_symbol {
    struct range range;
    const char *name; /* as the linker has it */
    bool local, weak;
    bool indirect;       /* an ifunc, whose address is that of its resolver */
    bool shares_address; /* see symbol_table_all_at() */
    bool imported;       /* a non-PIE program's PLT entry, which stands for a library's function */
};

struct symbol_table {
    GArray *functions, *variables; /* of struct elf_symbol, for ranges_find() */
    GArray *sharing; /* of struct elf_symbol: every function at an address that has several */
    GArray *stubs;   /* of struct ifunc_stub; found only if the module is instrumented */
    GArray *implementations; /* of struct ifunc_implementation, by address */
    GArray *imports;         /* of struct elf_symbol: those of `functions` that are imported */
    bool instrumented;       /* it calls the hooks */
    GError *problem;         /* why some symbols are missing, or NULL */
    GHashTable *versions;    /* built by symbol_table_versions() */
    GPtrArray *needed;       /* of a non-PIE program: its libraries' names */
    GHashTable *exports;     /* built by symbol_table_export() */
    GPtrArray *string_tables;
};

/* Reads the symbols of a module. Either image may be NULL. The table keeps no pointer into them. */
struct symbol_table *symbol_table_read(const struct elf_image *binary,
                                       const struct elf_image *debug_file);
void symbol_table_free(struct symbol_table *table);

/* Returns the function that the module exports as `name`, or NULL. */
const struct elf_symbol *symbol_table_export(struct symbol_table *table, const char *name);

/* Returns all the symbols at the address of one of the table's functions. */
const struct elf_symbol *symbol_table_all_at(const struct symbol_table *table,
                                             const struct elf_symbol *function, unsigned *count);

/* A function that is compiled for several processors has symbols such as "sum.avx2" and
 * "sum.resolver". Given any of them, this returns the default version, or the resolver if that has
 * no symbol. For other functions it returns NULL. */
const struct elf_symbol *symbol_table_versions(struct symbol_table *table, const char *name);

/* Whether this is a resolver that a compiler has written for such a function. */
bool symbol_is_generated_resolver(const struct elf_symbol *symbol);

/* Returns the most public indirect function whose resolver starts at `address`, or NULL. */
const struct elf_symbol *symbol_table_ifunc(const struct symbol_table *table, uint64_t address);

/* Fills in `implementations`, which is empty until then. */
void symbol_table_find_implementations(struct symbol_table *table, const struct elf_image *binary);

/* Returns an element for each indirect function that the code at `address` implements. */
const struct ifunc_implementation *symbol_table_implemented_at(const struct symbol_table *table,
                                                               uint64_t address, unsigned *count);

/* Whether the name has a compiler's suffix such as ".cold", perhaps among others. */
bool symbol_has_suffix(const struct elf_symbol *symbol, const char *suffix);

bool symbol_is_old_version(const struct elf_symbol *symbol);

#endif
