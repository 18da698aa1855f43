/* Turns a linker's symbol into the name that is written in the source. */
#ifndef SYMBOLIZER_NAMES_H
#define SYMBOLIZER_NAMES_H

#include <stdbool.h>

/* Demangles C++ and Rust, and drops what tools add: symbol versions, suffixes such as
 * ".constprop.0", ABI tags, the return types of templates and Rust's hashes. The result is valid
 * UTF-8; free it with g_free(). */
char *readable_name(const char *symbol);

#endif
