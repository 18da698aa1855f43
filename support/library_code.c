#include "support/library_code.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "support/module_kind.h"
#include "support/patterns.h"

/* These three are globs for paths. */
static const char *const STANDARD_MODULES[] = {
    "*/libstdc++.so*", "*/libc++.so*", "*/libc++abi.so*", "*/libstd-*.so", NULL,
};
static const char *const OPENMP_MODULES[] = {
    "*/libgomp[.-]*", "*/libomp[.-]*", "*/libomp5.so*", "*/libiomp5.so*", NULL,
};
static const char *const STANDARD_SOURCES[] = {
    "*include/c++/*",
    "*include/*/c++/*",
    "*/libstdc++-v3/*",
    "*/libcxx/[is]*/*",
    "*/libcxxabi/src/*",
    "*library/std/src/*",
    "*library/core/src/*",
    "*library/alloc/src/*",
    "/rustc/*",
    "/rust/deps/*",
    "/usr/src/rustc-*",
    "*/hashbrown*/src/*",
    NULL,
};

/* The inline functions of libc's headers, such as those of _FORTIFY_SOURCE. */
#define LIBC_HEADERS "*/usr/include/*bits/*.h"

static const char *const CXX_NAMESPACES[] = {"std", "__gnu_cxx", "__cxxabiv1", NULL};
static const char *const RUST_CRATES[] = {"std", "core", "alloc", "hashbrown", "__rustc", NULL};

/* The next three are starts of names. Programs have names that begin with "__" too. */
static const char *const STANDARD_FUNCTIONS[] = {
    "operator new", "operator delete", "__gthread_",
    "__glibcxx_",   "__cxa_guard_",    "__cxa_allocate_",
    "__once_proxy", "__rust_",         "execute_native_thread_routine",
    "__rdl_",       "__rg_",           NULL,
};

/* A program may have its own version of these, which only the source file tells apart. */
static const char *const CUSTOMIZABLE[] = {
    "operator ",       "std::hash<", "std::less<",           "std::equal_to<",
    "std::formatter<", "std::swap<", "std::default_delete<", NULL,
};

/* For a library that is linked statically. */
static const char *const SYSTEM_FUNCTIONS[] = {
    "__libc_", "__GI_", "_IO_",  "__pthread_", "___pthread_", "__lll_",        "__futex_",
    "GOMP_",   "gomp_", "__kmp", "omp_set_",   "omp_unset_",  "do_futex_wait", NULL,
};

static const char *const INVOKERS[] = {
    "std::thread::_State_impl<*>::_M_run(*",
    "std::_Function_handler<*{lambda*>::_M_invoke(*",
    "std::*::__thread_proxy<*",
    "std::*::__function::__func<*>::operator()(*",
    "std::*::__rust_begin_short_backtrace*",
    "*core::ops::function::FnOnce*::call_once*vtable*",
    NULL,
};

bool is_standard_invoker(const char *name)
{
    return text_matches_any(INVOKERS, name);
}

bool is_standard_namespace(const char *name, bool is_rust)
{
    return g_strv_contains(is_rust ? RUST_CRATES : CXX_NAMESPACES, name);
}

/* Returns the "a" of "a::b::c", for the caller to free, or NULL for a name without a scope. */
static char *outermost_scope(const char *name)
{
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

    return g_str_has_prefix(name + length, "::") ? g_strndup(name, length) : NULL;
}

/* Returns the next character, or the one after the brackets that open here. */
static const char *step_over(const char *at)
{
    int depth = 0;

    do {
        if (g_str_has_prefix(at, "->"))
            at++;
        else
            depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
    } while (*++at && depth > 0);
    return at;
}

/* A type such as "&T" or "[u8]" is of no crate, so the trait decides. */
static bool is_standard_rust_type(const char *type)
{
    static const char *const QUALIFIERS[] = {"mut ", "const ", "dyn ", NULL};

    type += strspn(type, "<&*[(");
    if (text_starts_with_any(QUALIFIERS, type))
        return is_standard_rust_type(strchr(type, ' ') + 1);
    g_autofree char *crate = outermost_scope(type);
    return !crate || is_standard_namespace(crate, true);
}

/* "<Type as Trait>::f" is the program's if either of the two is. */
static bool is_standard_rust_method(const char *name)
{
    const char *at = name + 1;

    while (*at && *at != '>' && !g_str_has_prefix(at, " as "))
        at = step_over(at);
    return is_standard_rust_type(name) &&
           (*at != ' ' || is_standard_rust_type(at + strlen(" as ")));
}

/* Returns where the name begins after any return type. Only C++ names have parameters. */
static const char *skip_return_type(const char *name, bool *has_parameters)
{
    const char *start = name, *at = name;

    for (; *at && !g_str_has_prefix(at, " [") && !g_str_has_prefix(at, " |"); at = step_over(at)) {
        const bool starts_word = at == start || at[-1] == ':';
        if (starts_word ? g_str_has_prefix(at, "operator") : *at == '(') {
            *has_parameters = strchr(at, '(') && !g_str_equal(at, "operator()");
            break;
        }
        if (*at == ' ')
            start = at + 1;
    }
    return start;
}

static bool is_standard(const char *name, const char *file)
{
    const bool in_standard_source = file && text_matches_any(STANDARD_SOURCES, file);
    bool has_parameters = false;

    /* The file is in doubt where the program's function has reached a macro of the library. */
    if (*name == '<')
        return file && !strstr(file, "macros") ? in_standard_source : is_standard_rust_method(name);
    name = skip_return_type(name, &has_parameters);
    if (!file && is_standard_invoker(name))
        return false;
    g_autofree char *scope = outermost_scope(name);

    if (scope ? is_standard_namespace(scope, !has_parameters)
              : text_starts_with_any(STANDARD_FUNCTIONS, name))
        return !file || in_standard_source || !text_starts_with_any(CUSTOMIZABLE, name);

    /* Debug information gives some inlined functions no more than a bare name. */
    return in_standard_source && !scope && !has_parameters && !strstr(file, "macros");
}

enum code_owner code_owner_of(const char *name, const char *file, const char *module_path)
{
    if (text_matches_any(STANDARD_MODULES, module_path))
        return CODE_OF_STANDARD_LIBRARY;
    if (module_path && (module_kind_of(module_path) != MODULE_ORDINARY ||
                        text_matches_any(OPENMP_MODULES, module_path)))
        return CODE_OF_SYSTEM;
    if (is_standard(name ? name : "", file))
        return CODE_OF_STANDARD_LIBRARY;
    if ((name && text_starts_with_any(SYSTEM_FUNCTIONS, name)) ||
        (file && fnmatch(LIBC_HEADERS, file, 0) == 0 && !strstr(file, "/c++/")))
        return CODE_OF_SYSTEM;
    return CODE_OF_PROGRAM;
}
