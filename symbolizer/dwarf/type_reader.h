/* Makes a struct value_type of an entry. This header is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_TYPE_READER_H
#define SYMBOLIZER_DWARF_TYPE_READER_H

#include "symbolizer/dwarf/entries.h"
#include "symbolizer/dwarf/value_type.h"

/* It owns the types, and reads each once. */
struct type_reader;

struct type_reader *type_reader_new(void);
void type_reader_free(struct type_reader *reader);

/* Returns the type of a parameter, or the result's of a function. That is NULL for void. */
const struct value_type *type_reader_type_of(struct type_reader *reader, Dwarf_Die *entry);

#endif
