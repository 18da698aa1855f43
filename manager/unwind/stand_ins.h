/* The frames of samples that are in no module's file, and have only a name. */
#ifndef MANAGER_UNWIND_STAND_INS_H
#define MANAGER_UNWIND_STAND_INS_H

#include "manager/modules/symbol_registry.h"

extern const struct function OWN_CODE, KERNEL_CODE, VDSO_CODE, GENERATED_CODE, UNSAMPLED_CODE;

/* A table for jit_function_named, which owns its functions. It serves one thread at a time. */
GHashTable *jit_functions_new(void);

/* Returns GENERATED_CODE if `name` is NULL, or the table is full. */
const struct function *jit_function_named(GHashTable *functions, const char *name);

#endif
