#include "symbolizer/modules.h"

#include <errno.h>
#include <unistd.h>

#include "support/descriptors.h"

const char *symbolizer_intern(struct symbolizer *symbolizer, char *text)
{
    const char *kept = g_string_chunk_insert_const(symbolizer->strings, text);
    g_free(text);
    return kept;
}

static void release_descriptor(struct symbol_file *file)
{
    if (file->fd < 0)
        return;
    close(file->fd);
    file->fd = -1;
    file->symbolizer->spare_descriptors++;
}

static void symbol_file_free(void *data)
{
    struct symbol_file *file = data;
    release_descriptor(file);
    symbol_table_free(file->symbols);
    debug_info_free(file->debug_info);
    g_clear_pointer(&file->unwind_entries, g_array_unref);
    g_hash_table_unref(file->functions);
    g_hash_table_unref(file->callees);
    g_hash_table_unref(file->objects);
    g_hash_table_unref(file->standard_types);
    g_hash_table_unref(file->frames);
    g_clear_pointer(&file->types, type_reader_free);
    g_clear_pointer(&file->code, machine_code_free);
    g_free(file);
}

struct symbolizer *symbolizer_new(const struct symbolizer_options *options)
{
    static const struct symbolizer_options defaults;
    if (!options)
        options = &defaults;

    struct symbolizer *symbolizer = g_new(struct symbolizer, 1);
    *symbolizer = (struct symbolizer){
        .locator = locator_new(options->debug_dirs, options->debuginfod),
        .system_lines = options->system_lines,
        .finds_ifuncs = options->finds_ifuncs,
        .reads_signatures = options->reads_signatures,
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, symbol_file_free),
        .variables = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(16 * 1024),
        .spare_descriptors = (int64_t)(descriptor_limit() / 4),
    };
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->files);
    g_hash_table_unref(symbolizer->variables);
    g_string_chunk_free(symbolizer->strings);
    locator_free(symbolizer->locator);
    g_free(symbolizer);
}

static bool is_same_build(const struct symbol_file *file, const struct elf_image *image)
{
    if (file->build_id)
        return g_strcmp0(file->build_id, image->build_id) == 0;
    return !file->version.st_ino || same_file_version(&file->version, &image->status);
}

static const char *describe_mismatch(struct symbol_file *file, const struct elf_image *other)
{
    if (!file->build_id)
        return symbolizer_intern(file->symbolizer,
                                 g_strdup_printf("%s changed during the run", other->path));
    return symbolizer_intern(
        file->symbolizer,
        g_strdup_printf("%s is another build: its build id is %s, but %s was traced", other->path,
                        other->build_id ? other->build_id : "missing", file->build_id));
}

/* Like symbol_file_open(), but on failure `*problem` says why. */
static struct elf_image *open_binary(struct symbol_file *file, const char **problem)
{
    struct elf_image *image = file->fd >= 0 ? elf_image_from_fd(file->fd, file->path) : NULL;
    if (image && is_same_build(file, image))
        return image;
    elf_image_free(image);

    image = elf_image_open(file->path);
    if (image && is_same_build(file, image))
        return image;
    if (image) {
        *problem = describe_mismatch(file, image);
    } else {
        const char *cause = elf_image_open_failure(errno);
        *problem =
            symbolizer_intern(file->symbolizer, g_strdup_printf("%s: %s", file->path, cause));
    }
    elf_image_free(image);
    return NULL;
}

struct elf_image *symbol_file_open(struct symbol_file *file)
{
    const char *problem;
    return open_binary(file, &problem);
}

struct elf_image *symbol_file_open_at(struct symbol_file *file, const char *path)
{
    struct elf_image *image = elf_image_open(path);
    if (image && is_same_build(file, image))
        return image;
    elf_image_free(image);
    return symbol_file_open(file);
}

static struct elf_image *open_debug_file(struct symbol_file *file, const struct elf_image *binary)
{
    if (binary && elf_image_has_dwarf(binary))
        return NULL;
    struct locator *locator = file->symbolizer->locator;
    struct elf_image *found =
        binary || file->build_id ? locator_find(locator, file->path, file->build_id, binary) : NULL;
    /* A file of the same name may be another build. Accept it only if we have neither a build id
     * nor a file version to check it against. */
    if (!found && !file->build_id && !file->version.st_ino)
        found = locator_find(locator, file->path, NULL, NULL);
    return found;
}

struct symbol_table *module_symbols(struct symbol_file *file)
{
    if (file->symbols)
        return file->symbols;
    const char *problem = NULL;
    struct elf_image *binary = open_binary(file, &problem);
    struct elf_image *debug_file = open_debug_file(file, binary);
    file->symbols = symbol_table_read(binary, debug_file);
    if (binary && file->symbolizer->finds_ifuncs)
        symbol_table_find_implementations(file->symbols, binary);

    if ((binary && elf_image_changed(binary)) || (debug_file && elf_image_changed(debug_file))) {
        symbol_table_free(file->symbols);
        file->symbols = symbol_table_read(NULL, NULL);
        file->problem = symbolizer_intern(
            file->symbolizer, g_strdup_printf("%s changed while it was read", file->path));
    } else if (!debug_file && binary && !elf_nextscn(binary->elf, NULL)) {
        file->problem = symbolizer_intern(
            file->symbolizer, g_strdup_printf("%s is cut short or has no sections", file->path));
    } else if (!debug_file) {
        file->problem = problem;
    }
    elf_image_free(binary);
    elf_image_free(debug_file);
    return file->symbols;
}

static bool is_worth_reading(const struct symbol_file *file, const struct elf_image *image)
{
    if (!image || !elf_image_has_dwarf(image))
        return false;
    return file->symbolizer->system_lines || file->needs_debug_info ||
           !g_str_has_prefix(image->path, SYSTEM_DEBUG_DIR "/") ||
           !elf_image_dwarf_is_compressed(image);
}

struct debug_info *module_debug_info(struct symbol_file *file)
{
    if (file->debug_info_tried)
        return file->debug_info;
    file->debug_info_tried = true;
    module_symbols(file); /* before the descriptor is closed below */

    struct elf_image *image = symbol_file_open(file);
    struct elf_image *debug_file = open_debug_file(file, image);
    if (debug_file) {
        elf_image_free(image);
        image = debug_file;
    }
    if (is_worth_reading(file, image)) {
        image->keeps_locations = file->symbolizer->reads_signatures;
        file->debug_info = debug_info_read(image, file->path, file->symbolizer->locator);
    } else {
        elf_image_free(image);
    }
    release_descriptor(file);
    return file->debug_info;
}

struct debug_info *module_whole_debug_info(struct symbol_file *file)
{
    if (!file->needs_debug_info && !file->debug_info)
        file->debug_info_tried = false;
    file->needs_debug_info = true;
    return module_debug_info(file);
}

static void identify(struct symbol_file *file, const char *build_id, int fd)
{
    struct elf_image *image = NULL;
    if (build_id && *build_id)
        file->build_id = symbolizer_intern(file->symbolizer, g_ascii_strdown(build_id, -1));
    else if (fd >= 0)
        image = elf_image_from_fd(fd, file->path);

    if (image && image->build_id)
        file->build_id = symbolizer_intern(file->symbolizer, g_strdup(image->build_id));
    else if (image)
        file->version = image->status;
    elf_image_free(image);
}

static char *identity_of(const struct symbol_file *file)
{
    if (file->build_id)
        return g_strconcat(file->build_id, " ", file->path, NULL);
    const struct stat *version = &file->version;
    return g_strdup_printf("%ju:%ju:%jd:%jd.%ld %s", (uintmax_t)version->st_dev,
                           (uintmax_t)version->st_ino, (intmax_t)version->st_size,
                           (intmax_t)version->st_mtim.tv_sec, version->st_mtim.tv_nsec, file->path);
}

static bool wants_descriptor(const struct symbol_file *file)
{
    return file->fd < 0 && !file->debug_info_tried;
}

bool symbolizer_wants_descriptor(const struct symbolizer *symbolizer, const char *path,
                                 const char *build_id)
{
    g_autofree char *identity =
        identity_of(&(struct symbol_file){.path = path, .build_id = build_id});
    const struct symbol_file *file = g_hash_table_lookup(symbolizer->files, identity);
    return !file || wants_descriptor(file);
}

static void take_descriptor(struct symbol_file *file, int fd)
{
    if (!wants_descriptor(file)) {
        close(fd);
        return;
    }
    file->fd = fd;
    /* When descriptors run short, read the names now and close this one. The lines are then read by
     * path, if the file is still there. */
    if (--file->symbolizer->spare_descriptors < 0 || !descriptor_may_be_kept(fd)) {
        module_symbols(file);
        release_descriptor(file);
    }
}

struct symbol_file *symbolizer_add(struct symbolizer *symbolizer, const char *path,
                                   const char *build_id, int fd)
{
    struct symbol_file module = {
        .symbolizer = symbolizer,
        .path = symbolizer_intern(symbolizer, g_strdup(path ? path : "")),
        .fd = -1,
    };
    identify(&module, build_id, fd);
    g_autofree char *identity = identity_of(&module);
    struct symbol_file *file = g_hash_table_lookup(symbolizer->files, identity);
    if (!file) {
        file = g_memdup2(&module, sizeof module);
        file->callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        file->objects = g_hash_table_new(NULL, NULL);
        file->standard_types = g_hash_table_new(NULL, NULL);
        file->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        file->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(symbolizer->files, g_steal_pointer(&identity), file);
    }
    if (fd >= 0)
        take_descriptor(file, fd);
    return file;
}

const char *symbol_file_problem(struct symbol_file *file)
{
    module_symbols(file);
    return file->problem;
}

const char *symbol_file_unread_part(struct symbol_file *file)
{
    const char *cause = file->debug_info ? debug_info_problem(file->debug_info) : NULL;
    if (!cause && file->symbols && file->symbols->problem)
        cause = file->symbols->problem->message;
    if (!cause)
        return NULL;
    g_autofree char *message = g_strconcat(file->path, UNREAD_PART_TEXT, cause, NULL);
    return symbolizer_intern(file->symbolizer, g_utf8_make_valid(message, -1));
}

const char *symbol_file_mismatch(struct symbol_file *file)
{
    struct elf_image *same_name = locator_find_by_name(file->symbolizer->locator, file->path);
    const char *mismatch =
        same_name && !is_same_build(file, same_name) ? describe_mismatch(file, same_name) : NULL;
    elf_image_free(same_name);
    return mismatch;
}
