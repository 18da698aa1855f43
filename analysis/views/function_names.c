#include "analysis/views/function_names.h"

#include <inttypes.h>

#include "base/hash.h"

/* The strings are interned in the profile. The members that do not apply are zero. */
struct function_key {
    const char *name, *file;
    uint64_t module, start;
};

struct naming {
    const struct profile *profile;
    GHashTable *by_key;
    GPtrArray *all;
};

static guint key_hash(gconstpointer pointer)
{
    const struct function_key *key = pointer;
    return (guint)hash_combine(hash_combine((uintptr_t)key->name, key->module),
                               (uintptr_t)key->file + key->start);
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct function_key)) == 0;
}

static void remember(struct naming *naming, struct function_key key, struct named_symbol *function)
{
    if (!g_hash_table_contains(naming->by_key, &key))
        g_hash_table_insert(naming->by_key, g_memdup2(&key, sizeof key), function);
}

/* The start goes first where it is known, because one function's lines may lie in several files. */
static const struct named_symbol *identify(struct naming *naming,
                                           const struct profile_symbol *symbol, uint64_t start)
{
    const struct function_key by_start = {symbol->name, NULL, symbol->module, start};
    const struct function_key by_path = {symbol->name, symbol->file,
                                         symbol->file ? 0 : symbol->module};
    struct named_symbol *function = start ? g_hash_table_lookup(naming->by_key, &by_start) : NULL;
    if (!function && (symbol->file || !start))
        function = g_hash_table_lookup(naming->by_key, &by_path);
    if (!function) {
        const char *name = profile_name(symbol->name);
        const char *path =
            symbol->file ? symbol->file : profile_module_path(naming->profile, symbol);
        function = g_new(struct named_symbol, 1);
        *function = (struct named_symbol){name, path ? path : "", name, start};
        g_ptr_array_add(naming->all, function);
        remember(naming, by_path, function);
    }
    if (start)
        remember(naming, by_start, function);
    return function;
}

const char *path_tail(const char *path, unsigned depth)
{
    const char *tail = path + strlen(path);
    while (tail > path && (tail[-1] != '/' || --depth > 0))
        tail--;
    return tail;
}

static unsigned count_tails(const GPtrArray *namesakes, unsigned depth)
{
    g_autoptr(GHashTable) tails = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < namesakes->len; i++) {
        const struct named_symbol *function = namesakes->pdata[i];
        g_hash_table_add(tails, (char *)path_tail(function->path, depth));
    }
    return g_hash_table_size(tails);
}

unsigned distinct_path_depth(const GPtrArray *namesakes)
{
    enum { MOST_COMPONENTS = 32 };
    const unsigned paths = count_tails(namesakes, G_MAXUINT);
    for (unsigned depth = 1; depth < MOST_COMPONENTS; depth++)
        if (count_tails(namesakes, depth) == paths)
            return depth;
    return G_MAXUINT;
}

GHashTable *function_names_by_name(const struct function_names *names)
{
    GHashTable *by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < names->all->len; i++) {
        struct named_symbol *function = names->all->pdata[i];
        GPtrArray *namesakes = g_hash_table_lookup(by_name, function->name);
        if (!namesakes)
            g_hash_table_insert(by_name, (char *)function->name, namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, function);
    }
    return by_name;
}

static void label_namesakes(void *name, void *array, void *unused G_GNUC_UNUSED)
{
    const GPtrArray *namesakes = array;
    if (namesakes->len == 1)
        return;
    const unsigned depth = distinct_path_depth(namesakes);
    const bool paths_repeat = count_tails(namesakes, depth) < namesakes->len;
    for (unsigned i = 0; i < namesakes->len; i++) {
        struct named_symbol *function = namesakes->pdata[i];
        const char *tail = path_tail(function->path, depth);
        g_autofree char *label = paths_repeat ? g_strdup_printf("%s (%s+0x%" PRIx64 ")",
                                                                (char *)name, tail, function->start)
                                              : g_strdup_printf("%s (%s)", (char *)name, tail);
        if (*tail || paths_repeat)
            function->label = g_intern_string(label);
    }
}

/* Few names repeat, and an array for each of the others would take most of the time. */
static void label_repeated_names(const GPtrArray *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) repeated = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        char *name = (char *)((const struct named_symbol *)all->pdata[i])->name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(repeated, name);
    }
    for (unsigned i = 0; i < all->len; i++)
        if (g_hash_table_contains(repeated, ((const struct named_symbol *)all->pdata[i])->name))
            g_ptr_array_add(namesakes, all->pdata[i]);
    g_autoptr(GHashTable) by_name =
        function_names_by_name(&(struct function_names){.all = namesakes});
    g_hash_table_foreach(by_name, label_namesakes, NULL);
}

struct function_names *function_names_new(const struct profile *profile)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
    struct naming naming = {profile, by_key, g_ptr_array_new_with_free_func(g_free)};
    struct function_names *names = g_new(struct function_names, 1);
    *names = (struct function_names){g_new(const struct named_symbol *, profile->functions->len),
                                     g_new(const struct named_symbol *, profile->frames->len),
                                     naming.all};
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_symbol *symbol = &PROFILE_ROW(profile->functions, function, i)->symbol;
        names->of_function[i] = identify(&naming, symbol, symbol->address);
    }
    /* Frames whose start is unknown come last, so that they can join a function that has one. */
    for (int has_start = 1; has_start >= 0; has_start--) {
        for (unsigned i = 0; i < profile->frames->len; i++) {
            const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, i);
            if ((frame->function_start > 0) == has_start)
                names->of_frame[i] = identify(&naming, &frame->symbol, frame->function_start);
        }
    }
    label_repeated_names(names->all);
    return names;
}

void function_names_free(struct function_names *names)
{
    g_free(names->of_function);
    g_free(names->of_frame);
    g_ptr_array_unref(names->all);
    g_free(names);
}
