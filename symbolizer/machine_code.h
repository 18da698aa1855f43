/* Reads a module's machine code from its file. It needs no symbols: functions are found through the
 * unwind tables, which a stripped file still has. Addresses are those in the file. */
#ifndef SYMBOLIZER_MACHINE_CODE_H
#define SYMBOLIZER_MACHINE_CODE_H

#include "symbolizer/ranges.h"
#include "symbolizer/symbolizer.h"

struct machine_code;

/* Returns NULL if the module's file cannot be read. */
struct machine_code *machine_code_open(struct symbol_file *file);
void machine_code_free(struct machine_code *code);

/* Copies the code at `address` to `bytes`. Returns how many bytes it read, which is fewer than
 * `size` at the end of a segment. */
size_t machine_code_read(const struct machine_code *code, uint64_t address, void *bytes,
                         size_t size);

/* Returns an array of struct range, which `code` owns. It has each function, or separate part of
 * one such as its cold code, with the padding after it. */
GArray *machine_code_parts(const struct machine_code *code);

/* Appends a struct range for each entry of the unwind table, in order. Unlike a part, it leaves out
 * what follows the function, which may be code that has no entry. */
void machine_code_find_entries(const struct machine_code *code, GArray *entries);

/* Returns a new table from the address of each GOT slot that the loader fills with that of a
 * function, to its symbol, which `code` owns. Only the relocations of x86-64 are recognized. */
GHashTable *machine_code_slots(const struct machine_code *code);

/* Appends to `slots` the uint64_t address of each of those that is for `symbol`. */
void machine_code_find_slots(const struct machine_code *code, const char *symbol, GArray *slots);

#endif
