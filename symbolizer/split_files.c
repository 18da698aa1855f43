#include "symbolizer/split_files.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

/* A .dwo or .dwp file that has been read and closed. */
struct split_file {
    struct elf_image *image;
    struct byte_cursor sections[SPLIT_SECTIONS];
    struct byte_cursor index; /* of a package's units */
    /* With -fdebug-types-section, gcc gives each unit of a .dwo file an info section of its own. */
    GArray *info_sections;
};

struct split_files {
    struct locator *locator;
    char *module_path, *debug_path;
    GPtrArray *packages; /* NULL until first needed */
    GPtrArray *objects;
    GError *package_error; /* about the first package that exists but could not be read */
};

static void split_file_free(void *data)
{
    struct split_file *file = data;
    g_array_unref(file->info_sections);
    elf_image_free(file->image);
    g_free(file);
}

static bool read_sections(struct split_file *file, GError **error)
{
    struct elf_image *image = file->image;
    if (!elf_image_load_dwarf(image, error))
        return false;
    for (int i = 0; i < SPLIT_SECTIONS; i++)
        file->sections[i] = bytes_of(elf_image_dwarf_data(image, SPLIT_SECTION_NAMES[i]));
    file->index = bytes_of(elf_image_dwarf_data(image, ".debug_cu_index"));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (g_str_has_suffix(elf_image_section_name(image, section), "debug_info.dwo")) {
            const struct byte_cursor bytes = bytes_of(elf_getdata(section, NULL));
            g_array_append_val(file->info_sections, bytes);
        }
    }
    if (elf_image_changed(image))
        return unreadable(error, "%s changed while it was read", image->path);
    elf_image_close(image);
    return true;
}

/* If there is no such file, it returns NULL and leaves `error` unset. */
static struct split_file *read_file(const char *path, GError **error)
{
    struct elf_image *image = elf_image_open(path);
    if (!image && (errno == ENOENT || errno == ENOTDIR))
        return NULL;
    if (!image)
        return unreadable(error, "%s: %s", path, elf_image_open_failure(errno));

    struct split_file *file = g_new0(struct split_file, 1);
    file->image = image;
    file->info_sections = g_array_new(false, false, sizeof(struct byte_cursor));
    if (!read_sections(file, error))
        g_clear_pointer(&file, split_file_free);
    return file;
}

/* Returns the number, from 1, of the row that a package's hash table gives for `id`, or 0. */
static uint64_t find_row(struct byte_cursor ids, struct byte_cursor rows, uint64_t id)
{
    const uint64_t slots = bytes_left(&ids) / 8, mask = slots - 1, step = (id >> 32 & mask) | 1;
    for (uint64_t tried = 0, slot = id & mask; tried < slots;
         tried++, slot = (slot + step) & mask) {
        const uint64_t row = bytes_element(rows, slot, 4);
        if (row == 0 || bytes_element(ids, slot, 8) == id)
            return row;
    }
    return 0;
}

/* Returns the section of a column of the index, or SPLIT_SECTIONS if it is not needed. Version 2 is
 * GNU's, for DWARF 4. */
static enum split_section section_of_column(uint64_t kind, uint64_t version)
{
    /* DWARF's DW_SECT_ values, which older versions of dwarf.h lack. */
    enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

    switch (kind) {
    case COLUMN_INFO:
        return SPLIT_INFO;
    case COLUMN_ABBREV:
        return SPLIT_ABBREV;
    case COLUMN_STR_OFFSETS:
        return SPLIT_STR_OFFSETS;
    case COLUMN_RNGLISTS:
        return version == 5 ? SPLIT_RNGLISTS : SPLIT_SECTIONS;
    default:
        return SPLIT_SECTIONS;
    }
}

/* The index is laid out in section 7.3.5.3 of DWARF 5. */
static struct split_unit *find_in_package(const struct split_file *package,
                                          struct skeleton *skeleton)
{
    struct byte_cursor index = package->index;
    const uint64_t version = bytes_fixed(&index, 4), columns = bytes_fixed(&index, 4);
    const uint64_t units = bytes_fixed(&index, 4), slots = bytes_fixed(&index, 4);
    const struct byte_cursor ids = bytes_take(&index, 8 * slots);
    const uint64_t row = find_row(ids, bytes_take(&index, 4 * slots), skeleton->id);
    if (row == 0 || row > units)
        return NULL;

    /* A row of kinds, then each unit's row of offsets, then each unit's row of sizes. */
    struct byte_cursor parts[SPLIT_SECTIONS];
    for (int i = 0; i < SPLIT_SECTIONS; i++)
        parts[i] = i == SPLIT_STR ? package->sections[i] : bytes_of(NULL);
    for (uint64_t column = 0; column < MIN(columns, bytes_left(&index) / 4); column++) {
        const enum split_section i = section_of_column(bytes_element(index, column, 4), version);
        if (i == SPLIT_SECTIONS)
            continue;
        struct byte_cursor rest =
            bytes_from(package->sections[i], bytes_element(index, row * columns + column, 4));
        parts[i] = bytes_take(&rest, bytes_element(index, (units + row) * columns + column, 4));
    }
    return split_unit_open(skeleton, parts);
}

static struct split_unit *find_in_object(struct split_file *object, struct skeleton *skeleton)
{
    struct split_unit *unit = NULL;
    for (guint i = object->info_sections->len; !unit && i-- > 0;) {
        object->sections[SPLIT_INFO] = g_array_index(object->info_sections, struct byte_cursor, i);
        unit = split_unit_open(skeleton, object->sections);
    }
    return unit;
}

static void read_packages(struct split_files *files)
{
    g_autoptr(GPtrArray) paths =
        locator_package_paths(files->locator, files->module_path, files->debug_path);
    files->packages = g_ptr_array_new_with_free_func(split_file_free);
    for (guint i = 0; i < paths->len; i++) {
        struct split_file *package =
            read_file(paths->pdata[i], files->package_error ? NULL : &files->package_error);
        if (package)
            g_ptr_array_add(files->packages, package);
    }
}

/* If none of the paths exists, it returns NULL and leaves `error` unset. */
static struct split_unit *find_in_objects(struct split_files *files, const GPtrArray *paths,
                                          struct skeleton *skeleton, GError **error)
{
    for (guint i = 0; i < paths->len; i++) {
        struct split_file *object = read_file(paths->pdata[i], *error ? NULL : error);
        if (!object)
            continue;
        struct split_unit *unit = find_in_object(object, skeleton);
        if (unit) {
            g_ptr_array_add(files->objects, object);
            return unit;
        }
        if (!*error)
            unreadable(error, "%s is damaged or from another build", object->image->path);
        split_file_free(object);
    }
    return NULL;
}

static const char *root_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

const char *split_file_name(Dwarf_Die *die)
{
    const char *name = root_text(die, DW_AT_dwo_name);
    return name ? name : root_text(die, DW_AT_GNU_dwo_name);
}

/* Given DWARF 5, GNU dwp writes a package without the units, and reports no error. */
static void *explain_absence(const struct split_file *package, struct skeleton *skeleton,
                             GError **error)
{
    if (dwarf_tag(&skeleton->die) == DW_TAG_skeleton_unit &&
        bytes_element(package->index, 0, 4) == 2)
        return unreadable(
            error, "%s is a package for DWARF 4, and the module has DWARF 5; make it with llvm-dwp",
            package->image->path);
    return unreadable(error, "%s lacks %s: it is damaged or from another build",
                      package->image->path, split_file_name(&skeleton->die));
}

struct split_unit *split_files_find(struct split_files *files, struct skeleton *skeleton,
                                    GError **error)
{
    struct split_unit *unit = NULL;
    if (!files->packages)
        read_packages(files);
    for (guint i = 0; i < files->packages->len; i++)
        if ((unit = find_in_package(files->packages->pdata[i], skeleton)))
            return unit;

    const char *name = split_file_name(&skeleton->die);
    g_autoptr(GPtrArray) paths = locator_object_paths(
        files->locator, files->debug_path, root_text(&skeleton->die, DW_AT_comp_dir), name);
    g_autoptr(GError) object_error = NULL;
    if ((unit = find_in_objects(files, paths, skeleton, &object_error)))
        return unit;

    const GError *cause = files->package_error ? files->package_error : object_error;
    if (cause)
        return unreadable(error, "%s", cause->message);
    if (files->packages->len > 0)
        return explain_absence(files->packages->pdata[0], skeleton, error);
    return unreadable(error, "found neither %s nor %s.dwp", (const char *)paths->pdata[0],
                      files->module_path);
}

struct split_files *split_files_new(struct locator *locator, const char *module_path,
                                    const char *debug_path)
{
    struct split_files *files = g_new(struct split_files, 1);
    *files = (struct split_files){
        .locator = locator,
        .module_path = g_strdup(module_path),
        .debug_path = g_strdup(debug_path),
        .objects = g_ptr_array_new_with_free_func(split_file_free),
    };
    return files;
}

void split_files_free(struct split_files *files)
{
    g_clear_pointer(&files->packages, g_ptr_array_unref);
    g_ptr_array_unref(files->objects);
    g_clear_error(&files->package_error);
    g_free(files->module_path);
    g_free(files->debug_path);
    g_free(files);
}
