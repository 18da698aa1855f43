/* A module's code as it lies in its file. Needs no symbols: functions are found by their unwinding
 * tables, which stripping leaves. Addresses are the file's own. */
#ifndef SYMBOLIZER_MACHINE_CODE_H
#define SYMBOLIZER_MACHINE_CODE_H

#include "symbolizer/ranges.h"
#include "symbolizer/symbolizer.h"

struct machine_code;

/* NULL if the module's file cannot be read. */
struct machine_code *machine_code_open(struct symbol_file *file);
void machine_code_free(struct machine_code *code);

/* Returns how many bytes it read: fewer at the end of a segment. */
size_t machine_code_read(const struct machine_code *code, uint64_t address, void *bytes,
                         size_t size);

/* Of struct range: each function, or separated part of one, with the padding after it. */
GArray *machine_code_parts(const struct machine_code *code);

/* Appends the uint64_t address of each slot that the loader fills with the address of `symbol`. */
void machine_code_find_slots(const struct machine_code *code, const char *symbol, GArray *slots);

#endif
