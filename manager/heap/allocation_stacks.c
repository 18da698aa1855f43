#include "manager/heap/allocation_stacks.h"

#include "manager/util/locked.h"

/* Parts of the names of libc's functions that fill its buffers and caches. What it allocates under
 * any other, such as strdup or fopen, is the program's to free. */
static const char *const CACHING_FUNCTIONS[] = {
    "file_doallocate", "setlocale",       "_nl_",           "gettext",   "textdomain",
    "gconv",           "tzset",           "tzfile",         "__tz",      "nss_",
    "getpw",           "getgr",           "resolv_conf",    "res_vinit", "new_exitfn",
    "atexit",          "setenv",          "add_to_environ", "strerror",  "strsignal",
    "dlerror",         "register_atfork",
};

static const char *function_name(struct symbol_registry *symbols, const struct stack *frame)
{
    LOCKED(&symbols->lock);

    return frame->function ? frame->function->symbol.name
                           : symbol_file_function(frame->module->file, frame->address - 1)->name;
}

const struct stack *allocating_caller(struct symbol_registry *symbols, const struct stack *stack)
{
    while (stack && stack->caller &&
           g_str_has_prefix(function_name(symbols, stack), "operator new"))
        stack = stack->caller;
    return stack;
}

static bool fills_cache(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CACHING_FUNCTIONS); i++)
        if (strstr(name, CACHING_FUNCTIONS[i]))
            return true;
    return false;
}

bool is_kept_by_runtime(struct symbol_registry *symbols, const struct stack *stack)
{
    for (; stack_is_in(stack, "libc.so"); stack = stack->caller)
        if (fills_cache(function_name(symbols, stack)))
            return true;
    /* The loader's tables, or the pool for exceptions that libstdc++'s constructor sets aside. */
    return stack_is_in(stack, "ld-linux") ||
           (stack_is_in(stack, "libstdc++") && stack_is_in(stack->caller, "ld-linux"));
}
