#include "manager/unwind/stand_ins.h"

enum { MAX_JIT_FUNCTIONS = 1 << 17 };

#define STAND_IN(text)                                                                             \
    {                                                                                              \
        .symbol = {.name = (text), .module = PROFILE_NONE }                                        \
    }
const struct function OWN_CODE = STAND_IN(PROFILE_OWN_FRAME),
                      KERNEL_CODE = STAND_IN(PROFILE_KERNEL_FRAME), VDSO_CODE = STAND_IN("[vdso]"),
                      GENERATED_CODE = STAND_IN("[generated code]"),
                      UNSAMPLED_CODE = STAND_IN("[not sampled]");

GHashTable *jit_functions_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

const struct function *jit_function_named(GHashTable *functions, const char *name)
{
    struct function *function = name ? g_hash_table_lookup(functions, name) : NULL;

    if (name && !function && g_hash_table_size(functions) < MAX_JIT_FUNCTIONS) {
        char *kept = g_strdup(name);
        function = g_memdup2(&(struct function)STAND_IN(kept), sizeof *function);
        g_hash_table_insert(functions, kept, function);
    }
    return function ? function : &GENERATED_CODE;
}
