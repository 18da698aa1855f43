/* A module's ELF symbols, sorted by address. Of several symbols at one address, only the most
 * public one is kept. */
#ifndef SYMBOLIZER_SYMBOL_TABLE_H
#define SYMBOLIZER_SYMBOL_TABLE_H

#include "symbolizer/elf_image.h"
#include "symbolizer/ranges.h"

struct elf_symbol {
    struct range range;
    const char *name; /* as the linker has it */
    bool local;
    bool imported; /* a non-PIE program's PLT entry, which stands for a library's function */
};

struct symbol_table {
    GArray *functions, *variables; /* of struct elf_symbol, for ranges_find() */
    GPtrArray *needed;             /* of a non-PIE program: its libraries' names */
    GHashTable *exports;           /* built by symbol_table_export() */
    GPtrArray *string_tables;
};

/* Reads the symbols of a module. Either image may be NULL. The table keeps no pointer into them. */
struct symbol_table *symbol_table_read(const struct elf_image *binary,
                                       const struct elf_image *debug_file);
void symbol_table_free(struct symbol_table *table);

/* Returns the function that the module exports as `name`, or NULL. */
const struct elf_symbol *symbol_table_export(struct symbol_table *table, const char *name);

#endif
