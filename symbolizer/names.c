#include "symbolizer/names.h"

#include <glib.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include "config.h"
#include "support/patterns.h"

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#ifndef DMGL_NO_RECURSE_LIMIT
#define DMGL_NO_RECURSE_LIMIT 0 /* this version has no limit to turn off */
#endif

#define FORTRAN_MODULE "_MOD_"

enum {
    MAX_ON_CALLER_STACK = 1024, /* libiberty's default limit, which protects the stack */
    MAX_MANGLED = 256 * 1024,   /* longer symbols stay as they are */
    MAX_DEMANGLED = 256 * 1024  /* back-references let a short symbol expand exponentially */
};

struct demangling {
    const char *symbol;
    GString *name;
    bool succeeded;
    jmp_buf too_long;
};

static bool is_compiler_suffix(const char *text)
{
    static const char *const suffixes[] = {
        "__part",   "__uniq",  "argelim",   "argprom", "cfi",        "cfi_jt",
        "clone",    "cold",    "constprop", "isra",    "localalias", "llvm",
        "lto_priv", "memprof", "noalloc",   "part",    "simdclone",  "specialized",
    };
    size_t length = strcspn(text, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (strlen(suffixes[i]) == length && memcmp(text, suffixes[i], length) == 0)
            return true;
    return false;
}

/* Cuts off a symbol version or a compiler's suffix. Other dots stay: they are part of Rust's
 * symbols, and tell OpenMP's regions apart. */
static void cut_suffixes(char *symbol)
{
    char *version = strchr(symbol, '@');
    if (version && version != symbol)
        *version = '\0';

    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot != symbol && dot[-1] != '.' && is_compiler_suffix(dot + 1)) {
            *dot = '\0';
            break;
        }
    }

    /* Compilers number statics that share a name: "lock.0". */
    char *dot = strchr(symbol, '.');
    if (dot && dot != symbol && dot[1 + strspn(dot + 1, "0123456789")] == '\0')
        *dot = '\0';
}

/* Returns "f" for "_ZGVbN4v_f", a vector variant that `omp declare simd` made. */
static const char *without_vector_prefix(const char *symbol)
{
    const bool is_variant = g_str_has_prefix(symbol, "_ZGV") && g_ascii_islower(symbol[4]) &&
                            (symbol[5] == 'M' || symbol[5] == 'N');
    const char *end = is_variant ? strchr(symbol + 1, '_') : NULL;
    return end && end[1] ? end + 1 : symbol;
}

/* gcc's parts of a coroutine take its frame, whose type is named after the coroutine's own symbol:
 * "_Z4workP14_Z4workv.Frame" becomes "_Z4workv". */
static void keep_owner_of_frame(char *symbol)
{
    char *frame = g_strrstr(symbol, ".Frame");
    for (char *digit = symbol; frame && digit < frame; digit++) {
        char *name;
        if (g_ascii_isdigit(*digit) &&
            g_ascii_strtoull(digit, &name, 10) == (uint64_t)(frame - name) + strlen(".Frame")) {
            *frame = '\0';
            memmove(symbol, name, strlen(name) + 1);
            return;
        }
    }
}

/* Turns the symbol of a part of a coroutine into that of the coroutine. Returns the mark for that
 * part, or "" for any other symbol. */
static const char *cut_coroutine_part(char *symbol)
{
    static const struct {
        const char *suffix, *mark;
    } parts[] = {
        {".actor", COROUTINE_RESUME},
        {".resume", COROUTINE_RESUME},
        {".destroy", COROUTINE_DESTROY},
        {".cleanup", COROUTINE_DESTROY},
    };
    char *suffix = strrchr(symbol, '.');
    for (size_t i = 0; suffix && suffix != symbol && i < G_N_ELEMENTS(parts); i++) {
        if (strcmp(suffix, parts[i].suffix) == 0) {
            *suffix = '\0';
            keep_owner_of_frame(symbol);
            return parts[i].mark;
        }
    }
    return "";
}

static void append_piece(const char *piece, size_t length, void *context)
{
    struct demangling *job = context;
    g_string_append_len(job->name, piece, (gssize)length);
    if (job->name->len > MAX_DEMANGLED)
        longjmp(job->too_long, 1);
}

static bool demangle_rust(struct demangling *job)
{
#ifdef HAVE_RUST_DEMANGLE_CALLBACK
    return rust_demangle_callback(job->symbol, 0, append_piece, job);
#else
    /* This one has no limit on its output, so it gets only symbols that end in Rust's hash. */
    g_autofree char *name = g_pattern_match_simple("_ZN*17h????????????????E", job->symbol)
                                ? rust_demangle(job->symbol, 0)
                                : NULL;
    g_string_append(job->name, name ? name : "");
    return name != NULL;
#endif
}

static void *demangle(void *context)
{
    struct demangling *job = context;
    if (setjmp(job->too_long)) {
        g_string_append(job->name, "...");
        job->succeeded = true;
        return NULL;
    }
    /* Try Rust first, because its legacy symbols are also valid C++ ones. */
    job->succeeded = demangle_rust(job);
    if (!job->succeeded) {
        int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
        g_string_truncate(job->name, 0);
        job->succeeded = cplus_demangle_v3_callback(job->symbol, options, append_piece, job);
    }
    return NULL;
}

/* libiberty keeps its whole parse on the stack, including a table that can be quadratic in the
 * symbol's length. So a long symbol gets a thread with a large stack, of which only the pages that
 * are touched cost memory. */
static void demangle_on_large_stack(struct demangling *job, size_t length)
{
    const size_t mebibyte = 1 << 20;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * mebibyte + 512 * length +
                                               MIN(2 * length * length, 512 * mebibyte));
    if (pthread_create(&thread, &attributes, demangle, job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void remove_abi_tags(char *name)
{
    char *to = strstr(name, "[abi:");
    if (!to)
        return;
    for (const char *from = to; *from;) {
        const char *end = strncmp(from, "[abi:", 5) == 0 ? strchr(from, ']') : NULL;
        if (end)
            from = end + 1;
        else
            *to++ = *from++;
    }
    *to = '\0';
}

/* gfortran writes "__heat_MOD_relax" for `relax` in the module `heat`, both in lower case. Returns
 * where the separator is, or NULL for any other symbol. */
static const char *fortran_separator(const char *symbol)
{
    const char *separator = g_str_has_prefix(symbol, "__") && g_ascii_islower(symbol[2])
                                ? strstr(symbol, FORTRAN_MODULE)
                                : NULL;
    const char *member = separator ? separator + strlen(FORTRAN_MODULE) : "";
    return g_ascii_islower(*member) || *member == '_' ? separator : NULL;
}

bool may_be_external_fortran(const char *symbol)
{
    const size_t length = strcspn(symbol, ".");
    return length > 1 && symbol[length - 1] == '_' &&
           (g_str_has_prefix(symbol, "MAIN__") ||
            (g_ascii_islower(*symbol) &&
             strspn(symbol, "abcdefghijklmnopqrstuvwxyz0123456789_") == length));
}

bool may_be_fortran_symbol(const char *symbol)
{
    return fortran_separator(symbol) || may_be_external_fortran(symbol);
}

bool is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R") ||
           fortran_separator(symbol);
}

/* Returns NULL if the symbol is not mangled. */
static char *demangled(const char *symbol)
{
    size_t length = strlen(symbol);
    if (!is_mangled(symbol) || length > MAX_MANGLED)
        return NULL;
    const char *separator = fortran_separator(symbol);
    if (separator)
        return g_strdup_printf("%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                               separator + strlen(FORTRAN_MODULE));

    struct demangling job = {.symbol = symbol, .name = g_string_new(NULL)};
    if (length <= MAX_ON_CALLER_STACK)
        demangle(&job);
    else
        demangle_on_large_stack(&job, length);
    remove_abi_tags(job.name->str);
    return g_string_free(job.name, !job.succeeded);
}

char *readable_name(const char *symbol)
{
    g_autofree char *bare = g_strdup(without_vector_prefix(symbol));
    cut_suffixes(bare);
    const char *mark = cut_coroutine_part(bare);
    g_autofree char *name = demangled(bare);
    g_autofree char *marked = *mark ? g_strconcat(name ? name : bare, mark, NULL) : NULL;
    return g_utf8_make_valid(marked ? marked : name ? name : bare, -1);
}
