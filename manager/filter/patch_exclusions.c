#include "manager/filter/patch_exclusions.h"

#include <string.h>

static const char *const RETURN_TWICE[] = {
    "setjmp",  "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork",
    "__vfork", "clone",   "__clone",   "clone3",      "__clone3",   NULL,
};

static const char *const LEAVE_THEIR_STACK[] = {
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp",
    "__longjmp_chk",
    "____longjmp_chk",
    "__longjmp_cancel",
    "__libc_longjmp",
    "setcontext",
    "swapcontext",
    "__start_context",
    "sigreturn",
    "__restore_rt",
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_Unwind_Resume_or_Rethrow",
    "_Unwind_ForcedUnwind",
    NULL,
};

/* What libfxtprof.so calls on the program's own stack, besides the program's calls or in place of
 * them: the hooks in instrument/waits/ first try a form that does not block. */
static const char *const CALLED_BY_RUNTIME[] = {
    "__errno_location",
    "_dl_find_object",
    "_pthread_cleanup_pop",
    "_pthread_cleanup_push",
    "clock_gettime",
    "dl_iterate_phdr",
    "getauxval",
    "pthread_getcpuclockid",
    "pthread_self",
    "mtx_lock",
    "mtx_timedlock",
    "mtx_trylock",
    "pthread_mutex_clocklock",
    "pthread_mutex_lock",
    "pthread_mutex_timedlock",
    "pthread_mutex_trylock",
    "pthread_rwlock_clockrdlock",
    "pthread_rwlock_clockwrlock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_timedrdlock",
    "pthread_rwlock_timedwrlock",
    "pthread_rwlock_tryrdlock",
    "pthread_rwlock_trywrlock",
    "pthread_rwlock_wrlock",
    "pthread_spin_lock",
    "pthread_spin_trylock",
    "pthread_clockjoin_np",
    "pthread_join",
    "pthread_timedjoin_np",
    "pthread_tryjoin_np",
    "sem_clockwait",
    "sem_timedwait",
    "sem_trywait",
    "sem_wait",
    NULL,
};

static const char *const RESOLVED_TO_VDSO[] = {"gettimeofday", "time", NULL};

/* Before 2.34, glibc linked these into every executable. */
static const char *const START_UP[] = {"__libc_csu_init", "__libc_csu_fini", NULL};

static const struct exclusion {
    const char *const *names;
    const char *reason;
    bool is_for_any_module; /* and not just for the C library */
} EXCLUSIONS[] = {
    {RETURN_TWICE, "it returns twice", true},
    {LEAVE_THEIR_STACK, "it does not return to its caller in the usual way", true},
    {CALLED_BY_RUNTIME, "the profiler calls it too, so its counts would be wrong", false},
    {RESOLVED_TO_VDSO, "its calls go straight to the vdso", false},
    {START_UP, NULL, true},
};

struct search {
    GHashTable *by_name; /* to the reason */
    GHashTable *found;
};

static void consider_symbol(void *context, const struct linker_symbol *symbol)
{
    const struct search *search = context;
    const char *version = strchr(symbol->name, '@');
    g_autofree char *bare =
        version ? g_strndup(symbol->name, (size_t)(version - symbol->name)) : NULL;
    void *reason;

    if (g_hash_table_lookup_extended(search->by_name, bare ? bare : symbol->name, NULL, &reason))
        g_hash_table_insert(search->found, GSIZE_TO_POINTER(symbol->address), reason);
}

GHashTable *patch_exclusions_of(struct module *module)
{
    const bool is_c_library = module->kind == MODULE_C_LIBRARY;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    struct search search = {by_name, g_hash_table_new(NULL, NULL)};

    for (const struct exclusion *next = EXCLUSIONS; next < EXCLUSIONS + G_N_ELEMENTS(EXCLUSIONS);
         next++)
        if (next->is_for_any_module || is_c_library)
            for (const char *const *name = next->names; *name; name++)
                g_hash_table_insert(by_name, (void *)*name, (void *)next->reason);
    symbol_file_each_symbol(module->file, consider_symbol, &search);
    return search.found;
}
