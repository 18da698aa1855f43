#include "symbolizer/locator.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct locator {
    GStrv debug_dirs;
    bool debuginfod;
    /* Every ELF file under debug_dirs, as arrays of paths. NULL until first needed. */
    GHashTable *by_build_id, *by_name;
};

/* How much a file says about its code, from least to most. */
enum detail_level { NOTHING, EXPORTS_ONLY, MINI_DEBUG_INFO, SYMBOLS, DWARF };

struct file_search {
    const char *build_id;
    bool has_crc; /* what identifies a debug file where there is no build id */
    uint32_t crc;
    const struct elf_image *known;
    struct elf_image *best;
    enum detail_level detail;
};

struct locator *locator_new(const char *const *debug_dirs, bool debuginfod)
{
    struct locator *locator = g_new0(struct locator, 1);
    locator->debug_dirs = debug_dirs ? g_strdupv((char **)debug_dirs) : g_new0(char *, 1);
    locator->debuginfod = debuginfod;
    return locator;
}

void locator_free(struct locator *locator)
{
    g_strfreev(locator->debug_dirs);
    g_clear_pointer(&locator->by_build_id, g_hash_table_unref);
    g_clear_pointer(&locator->by_name, g_hash_table_unref);
    g_free(locator);
}

static enum detail_level detail_of(const struct elf_image *image)
{
    if (elf_image_has_dwarf(image))
        return DWARF;
    if (elf_image_section_of_type(image, SHT_SYMTAB))
        return SYMBOLS;
    return elf_image_section(image, ".gnu_debugdata") ? MINI_DEBUG_INFO : EXPORTS_ONLY;
}

static bool belongs(const struct file_search *search, const struct elf_image *image)
{
    if (search->known && same_file_version(&search->known->status, &image->status))
        return false;
    if (search->has_crc)
        return elf_image_crc(image) == search->crc;
    return g_strcmp0(search->build_id, image->build_id) == 0;
}

static void try_path(struct file_search *search, const char *path)
{
    struct elf_image *image = search->detail < DWARF ? elf_image_open(path) : NULL;
    if (image && detail_of(image) > search->detail && belongs(search, image)) {
        elf_image_free(search->best);
        search->best = image;
        search->detail = detail_of(image);
    } else {
        elf_image_free(image);
    }
}

G_GNUC_PRINTF(2, 3) static void try_format(struct file_search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    try_path(search, path);
}

static void add_path(GHashTable *index, const char *key, const char *path)
{
    GPtrArray *paths = g_hash_table_lookup(index, key);
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(index, g_strdup(key), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

/* Returns "app" for "/usr/bin/app" and for "symbols/app.debug". */
static char *module_name(const char *path)
{
    char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, ".debug") || g_str_has_suffix(name, ".dbg"))
        *strrchr(name, '.') = '\0';
    return name;
}

static void index_file(struct locator *locator, const char *path)
{
    struct elf_image *image = elf_image_open(path);
    if (!image)
        return;
    g_autofree char *name = module_name(path);
    add_path(locator->by_name, name, path);
    if (image->build_id)
        add_path(locator->by_build_id, image->build_id, path);
    elf_image_free(image);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void index_debug_dirs(struct locator *locator)
{
    if (locator->by_name)
        return;
    GDestroyNotify free_paths = (GDestroyNotify)g_ptr_array_unref;
    locator->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths);
    locator->by_build_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths);

    for (char **dir = locator->debug_dirs; *dir; dir++) {
        char *roots[] = {*dir, NULL};
        FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
        if (!walk)
            continue;
        for (FTSENT *entry; (entry = fts_read(walk));)
            if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
                index_file(locator, entry->fts_path);
        fts_close(walk);
    }
}

static GPtrArray *paths_named_like(struct locator *locator, const char *path)
{
    g_autofree char *name = module_name(path);
    index_debug_dirs(locator);
    return g_hash_table_lookup(locator->by_name, name);
}

static void try_paths(struct file_search *search, const GPtrArray *paths)
{
    for (unsigned i = 0; paths && i < paths->len; i++)
        try_path(search, paths->pdata[i]);
}

static void try_build_id_tree(struct file_search *search, const char *dir)
{
    if (strlen(search->build_id) > 2)
        try_format(search, "%s/.build-id/%.2s/%s.debug", dir, search->build_id,
                   search->build_id + 2);
}

static void try_build_id(struct locator *locator, struct file_search *search)
{
    for (char **dir = locator->debug_dirs; *dir; dir++)
        try_build_id_tree(search, *dir);
    if (search->detail < DWARF) {
        index_debug_dirs(locator);
        try_paths(search, g_hash_table_lookup(locator->by_build_id, search->build_id));
    }
    try_build_id_tree(search, SYSTEM_DEBUG_DIR);
}

/* Returns a copy of the path, with symbolic links resolved if the file exists. */
static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    char *copy = g_strdup(real ? real : path);
    free(real);
    return copy;
}

static char *real_folder(const char *path)
{
    g_autofree char *real = real_path(path);
    return g_path_get_dirname(real);
}

static void try_debug_link(struct locator *locator, struct file_search *search, const char *path)
{
    const char *link = dwelf_elf_gnu_debuglink(search->known->elf, &search->crc);
    if (!link)
        return;
    search->has_crc = !search->build_id;
    g_autofree char *folder = real_folder(path);
    try_format(search, "%s/%s", folder, link);
    try_format(search, "%s/.debug/%s", folder, link);
    if (search->has_crc)
        try_paths(search, paths_named_like(locator, link));
    try_format(search, SYSTEM_DEBUG_DIR "%s/%s", folder, link);
}

/* libdebuginfod is loaded on demand, because with its HTTP and TLS libraries it takes longer to
 * start than the rest of the program. */
static void try_debuginfod(const struct locator *locator, struct file_search *search)
{
    if (!locator->debuginfod || !search->build_id || search->detail == DWARF)
        return;
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library)
        return;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return;

    char *cached = NULL;
    int fd = find(client, search->build_id, 0, &cached);
    if (fd >= 0) {
        close(fd);
        try_path(search, cached);
    }
    free(cached);
    end(client);
}

struct elf_image *locator_find(struct locator *locator, const char *path, const char *build_id,
                               const struct elf_image *binary)
{
    struct file_search search = {.build_id = build_id, .known = binary};
    if (build_id)
        try_build_id(locator, &search);
    else if (!binary)
        try_paths(&search, paths_named_like(locator, path));
    if (binary)
        try_debug_link(locator, &search, path);
    try_debuginfod(locator, &search);
    return search.best;
}

struct elf_image *locator_find_shared(struct locator *locator, const struct elf_image *debug_file)
{
    /* The section holds a path, a zero byte and a build id. */
    Elf_Data *link = elf_getdata(elf_image_section(debug_file, ".gnu_debugaltlink"), NULL);
    if (!link || !link->d_buf)
        return NULL;
    const char *path = link->d_buf;
    size_t path_size = strnlen(path, link->d_size) + 1;
    if (path_size >= link->d_size)
        return NULL;

    g_autofree char *build_id = build_id_to_hex(path + path_size, link->d_size - path_size);
    g_autofree char *folder = real_folder(debug_file->path);
    g_autofree char *full_path = g_canonicalize_filename(path, folder[0] == '/' ? folder : NULL);
    struct file_search search = {.build_id = build_id};
    try_path(&search, full_path);
    try_build_id(locator, &search);
    try_debuginfod(locator, &search);
    return search.best;
}

/* Frees `path`. */
static void add_candidate(GPtrArray *paths, char *path)
{
    char *real = real_path(path);
    g_free(path);
    if (g_ptr_array_find_with_equal_func(paths, real, g_str_equal, NULL))
        g_free(real);
    else
        g_ptr_array_add(paths, real);
}

static void add_candidates_named_like(struct locator *locator, GPtrArray *paths, const char *path)
{
    const GPtrArray *found = paths_named_like(locator, path);
    for (guint i = 0; found && i < found->len; i++)
        add_candidate(paths, g_strdup(found->pdata[i]));
}

GPtrArray *locator_package_paths(struct locator *locator, const char *module_path,
                                 const char *debug_path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *real = real_path(module_path), *debug_folder = real_folder(debug_path);
    g_autofree char *debug_name = module_name(debug_path);
    g_autofree char *package = g_strconcat(module_path, ".dwp", NULL);

    add_candidate(paths, g_strdup(package));
    add_candidate(paths, g_strconcat(real, ".dwp", NULL));
    add_candidate(paths, g_strconcat(debug_path, ".dwp", NULL));
    add_candidate(paths, g_strconcat(debug_folder, "/", debug_name, ".dwp", NULL));
    add_candidates_named_like(locator, paths, package);
    add_candidate(paths, g_strconcat(SYSTEM_DEBUG_DIR, real, ".dwp", NULL));
    return paths;
}

GPtrArray *locator_object_paths(struct locator *locator, const char *debug_path,
                                const char *build_folder, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = real_folder(debug_path), *base_name = g_path_get_basename(name);

    if (g_path_is_absolute(name)) {
        add_candidate(paths, g_strdup(name));
    } else {
        if (build_folder)
            add_candidate(paths, g_build_filename(g_path_is_absolute(build_folder) ? "/" : folder,
                                                  build_folder, name, NULL));
        add_candidate(paths, g_build_filename(folder, name, NULL));
    }
    add_candidate(paths, g_build_filename(folder, base_name, NULL));
    add_candidates_named_like(locator, paths, name);
    return paths;
}

struct elf_image *locator_find_by_name(struct locator *locator, const char *path)
{
    const GPtrArray *paths = paths_named_like(locator, path);
    return paths ? elf_image_open(paths->pdata[0]) : NULL;
}
