#include "manager/heap/allocation_stacks.h"

#include "manager/util/locked.h"
#include "support/patterns.h"

/* Parts of the names of libc's functions that fill its buffers and caches. What it allocates under
 * any other, such as strdup or fopen, is the program's to free. */
static const char *const CACHING_FUNCTIONS[] = {
    "file_doallocate", "setlocale",       "_nl_",           "gettext",   "textdomain",
    "gconv",           "tzset",           "tzfile",         "__tz",      "nss_",
    "getpw",           "getgr",           "resolv_conf",    "res_vinit", "new_exitfn",
    "atexit",          "setenv",          "add_to_environ", "strerror",  "strsignal",
    "dlerror",         "register_atfork",
};

/* The starts of the names of functions that set up a C++ runtime or an allocator, which may be
 * linked into any module. */
static const char *const SETUP_FUNCTIONS[] = {
    "_GLOBAL__sub_I_eh_alloc.cc",
    "std::ios_base::sync_with_stdio",
    "TCMallocGuard::TCMallocGuard",
    "MallocExtension::Register",
    NULL,
};

static const char *const ALLOCATOR_PREFIXES[] = {
    "je_", "_rjem_", "_mi_", "mi_os_", "TCMalloc_", "MmapSysAllocator::", "tcmalloc::", NULL,
};

static const char *const MAPPING_FUNCTIONS[] = {"mmap", "mmap64", "mremap", "mprotect", NULL};

/* A function that is known by its prefix is among this many of the innermost frames. */
enum { SEARCH_DEPTH = 6 };

/* The size of libstdc++'s pool for exceptions, up to gcc 12 and since. */
enum { OLD_EXCEPTION_POOL_BYTES = 72704, EXCEPTION_POOL_BYTES = 73728 };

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

const struct stack *mapping_caller(struct symbol_registry *symbols, const struct stack *stack)
{
    while (stack && stack->caller &&
           g_strv_contains(MAPPING_FUNCTIONS, function_name(symbols, stack)))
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

static bool has_inner_frame(struct symbol_registry *symbols, const struct stack *stack,
                            const char *const *prefixes)
{
    for (int depth = 0; stack && depth < SEARCH_DEPTH; depth++, stack = stack->caller)
        if (text_starts_with_any(prefixes, function_name(symbols, stack)))
            return true;
    return false;
}

bool is_inside_allocator(struct symbol_registry *symbols, const struct stack *stack)
{
    return has_inner_frame(symbols, stack, ALLOCATOR_PREFIXES);
}

/* In a stripped module, it is known by its size, and by being allocated in a constructor. */
static bool is_exception_pool(struct symbol_registry *symbols, const struct stack *stack,
                              struct amount live)
{
    if (!stack || !stack->module ||
        !(stack_is_in(stack->caller, MODULE_LOADER) ||
          stack_is_in(stack->caller, MODULE_C_LIBRARY)))
        return false;
    LOCKED(&symbols->lock);
    return !symbol_file_function(stack->module->file, stack->address - 1)->named &&
           (live.bytes == live.blocks * OLD_EXCEPTION_POOL_BYTES ||
            live.bytes == live.blocks * EXCEPTION_POOL_BYTES);
}

bool is_kept_by_runtime(struct symbol_registry *symbols, const struct stack *stack,
                        struct amount live)
{
    if (has_inner_frame(symbols, stack, SETUP_FUNCTIONS) || is_exception_pool(symbols, stack, live))
        return true;
    for (; stack_is_in(stack, MODULE_C_LIBRARY); stack = stack->caller)
        if (fills_cache(function_name(symbols, stack)))
            return true;
    /* The loader's tables, or the pool for exceptions that libstdc++'s constructor sets aside. */
    return stack_is_in(stack, MODULE_LOADER) ||
           (stack_is_in(stack, MODULE_RUNTIME) && stack_is_in(stack->caller, MODULE_LOADER));
}
