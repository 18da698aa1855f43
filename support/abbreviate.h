/* C++ and Rust names, shortened for people. A template's name can run to thousands of characters,
 * and the part that tells it from others is in the middle. */
#ifndef SUPPORT_ABBREVIATE_H
#define SUPPORT_ABBREVIATE_H

#include <stddef.h>

/* Leaves out template arguments, then parameters, then the outer scopes, until the name has at most
 * `length` characters or only the function's own name is left. The caller frees the result. */
char *abbreviate_name(const char *name, size_t length);

#endif
