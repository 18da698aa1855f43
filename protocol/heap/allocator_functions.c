#include "protocol/heap/allocator_functions.h"

#define ROW(name, is_common, action, ...) {#name, is_common, ALLOCATOR_##action, __VA_ARGS__},

const struct allocator_function allocator_functions[] = {ALLOCATOR_FUNCTIONS(ROW)};
