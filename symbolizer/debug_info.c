#include "symbolizer/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>
#include <sys/mman.h>

#include "symbolizer/line_table.h"

struct compile_unit {
    Dwarf_Die die;            /* with split DWARF, the skeleton, which has the lines */
    struct line_table *lines; /* NULL if it has none */
    GArray *functions;        /* of struct function_range; NULL until first needed */
    GHashTable *copies;       /* from an inline function's DIE to an out-of-line copy's address */
    GHashTable *paths;        /* from libdw's file names to full ones */
};

struct unit_range {
    struct range range;
    struct compile_unit *unit;
};

struct function_range {
    struct range range;
    Dwarf_Die die;
};

struct debug_info {
    struct elf_image *image, *shared_image;
    Dwarf *dwarf, *shared;
    GPtrArray *units;
    GArray *unit_ranges; /* built here, as clang writes no .debug_aranges */
};

/* Appends `element`, which starts with a struct range, once for each range of the entry. */
static void add_ranges(GArray *ranges, Dwarf_Die *die, struct range *element)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (!is_discarded(start) && start < end) {
            *element = (struct range){start, end - start};
            g_array_append_vals(ranges, element, 1);
        }
    }
}

static void unit_free(void *data)
{
    struct compile_unit *unit = data;
    g_clear_pointer(&unit->lines, line_table_free);
    if (unit->functions) {
        g_array_unref(unit->functions);
        g_hash_table_unref(unit->copies);
        g_hash_table_unref(unit->paths);
    }
    g_free(unit);
}

static void index_units(struct debug_info *info)
{
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        if (!die.addr) /* of a version that libdw does not know */
            continue;
        struct unit_range element = {.unit = g_new0(struct compile_unit, 1)};
        element.unit->die = die;
        g_ptr_array_add(info->units, element.unit);
        add_ranges(info->unit_ranges, &die, &element.range);
    }
    ranges_sort(info->unit_ranges);
}

static Dwarf *read_dwarf(struct elf_image *image)
{
    /* libdw reads every section that it knows at once, so hide those that we do not need. Hiding
     * .gnu_debugaltlink also keeps it from mapping a shared file whose build id has not been
     * checked. */
    static const char *const unwanted[] = {
        ".debug_aranges", ".debug_frame", ".debug_loc",      ".debug_loclists",
        ".debug_macinfo", ".debug_macro", ".debug_pubnames", ".gnu_debugaltlink",
    };
    if (!image)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        elf_image_hide_section(image, unwanted[i]);

    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (elf_image_changed(image))
        g_clear_pointer(&dwarf, dwarf_end);
    elf_image_close(image);
    return dwarf;
}

struct debug_info *debug_info_read(struct elf_image *image, struct elf_image *shared)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){
        .image = image,
        .shared_image = shared,
        .dwarf = read_dwarf(image),
        .shared = read_dwarf(shared),
        .units = g_ptr_array_new_with_free_func(unit_free),
        .unit_ranges = g_array_new(false, false, sizeof(struct unit_range)),
    };
    if (!info->dwarf) {
        debug_info_free(info);
        return NULL;
    }
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    index_units(info);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    g_ptr_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    elf_image_free(info->image);
    elf_image_free(info->shared_image);
    g_free(info);
}

/* libdw opens and maps .dwo files by itself. Replace the mapping with a copy, which stays intact if
 * the file is rebuilt. */
static void detach_from_file(Dwarf_Die *split)
{
    size_t size;
    char *mapping = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split->cu)), &size);
    if (!mapping)
        return;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return;
    memcpy(copy, mapping, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapping) == MAP_FAILED)
        munmap(copy, size);
}

/* Returns a key for the function of which this entry is a copy (its abstract origin), or NULL. */
static void *origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin)
               ? origin.addr
               : NULL;
}

static int index_function(Dwarf_Die *die, void *context)
{
    struct compile_unit *unit = context;
    struct function_range element = {.die = *die};
    add_ranges(unit->functions, die, &element.range);
    void *origin = element.range.start ? origin_of(die) : NULL;
    if (origin)
        g_hash_table_insert(unit->copies, origin, GSIZE_TO_POINTER(element.range.start));
    return DWARF_CB_OK;
}

static void index_functions(struct compile_unit *unit)
{
    unit->functions = g_array_new(false, false, sizeof(struct function_range));
    unit->copies = g_hash_table_new(NULL, NULL);
    unit->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    uint8_t type;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    if (is_split)
        detach_from_file(&split);
    dwarf_getfuncs(is_split ? &split : &unit->die, index_function, unit, 0);
    ranges_sort(unit->functions);
}

static void take_lines(struct debug_info *info, struct compile_unit *unit)
{
    Elf_Data *section = elf_getdata(elf_image_section(info->image, ".debug_line"), NULL);
    if (!section)
        section = elf_getdata(elf_image_section(info->image, ".zdebug_line"), NULL);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (section && section->d_buf &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0)
        unit->lines = line_table_take(section->d_buf, section->d_size, offset);
}

static struct compile_unit *unit_at(struct debug_info *info, uint64_t address)
{
    struct unit_range *found = ranges_find(info->unit_ranges, address);
    if (found && !found->unit->functions) {
        take_lines(info, found->unit);
        index_functions(found->unit);
    }
    return found ? found->unit : NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* `owner` is the unit whose table lists the file: with LTO, not the one that has the code. */
static const char *file_path(struct compile_unit *unit, Dwarf_Die *owner, uint64_t index)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(owner, &files, NULL) != 0)
        return NULL;
    const char *name = dwarf_filesrc(files, index, NULL, NULL);
    char *path = g_hash_table_lookup(unit->paths, name);
    if (path || !name)
        return path;
    const char *folder = text_of(owner, DW_AT_comp_dir);
    if (!folder)
        folder = text_of(&unit->die, DW_AT_comp_dir);
    if (folder && folder[0] != '/') /* -fdebug-prefix-map made it relative */
        folder = NULL;
    g_autofree char *joined =
        folder || name[0] == '/' ? g_canonicalize_filename(name, folder) : g_strdup(name);
    path = g_utf8_make_valid(joined, -1);
    g_hash_table_insert(unit->paths, (void *)name, path);
    return path;
}

/* dwarf_decl_file() would not do: it refuses DWARF 5's file 0, and cannot read a call site. */
static struct source_place place_from_attributes(struct compile_unit *unit, Dwarf_Die *die,
                                                 unsigned file_name, unsigned line_name)
{
    Dwarf_Attribute file, line;
    Dwarf_Word index, number;
    Dwarf_Die owner;
    Dwarf_Half version;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &index) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &number) != 0 ||
        !dwarf_cu_die(file.cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5))
        return (struct source_place){0};
    return (struct source_place){.file = file_path(unit, &owner, index), .line = (unsigned)number};
}

static struct source_place place_from_lines(struct compile_unit *unit, uint64_t address)
{
    const struct line_row *row = unit->lines ? line_table_find(unit->lines, address) : NULL;
    if (!row)
        return (struct source_place){0};
    return (struct source_place){.file = file_path(unit, &unit->die, row->file), .line = row->line};
}

static void name_place(struct compile_unit *unit, Dwarf_Die *function, struct source_place *place)
{
    place->symbol = text_of(function, DW_AT_linkage_name);
    if (!place->symbol)
        place->symbol = text_of(function, DW_AT_MIPS_linkage_name);
    if (!place->symbol) {
        place->symbol = text_of(function, DW_AT_name);
        place->address = GPOINTER_TO_SIZE(g_hash_table_lookup(unit->copies, origin_of(function)));
    }
}

struct source_place debug_info_function(struct debug_info *info, uint64_t address)
{
    struct source_place place = {0};
    struct compile_unit *unit = unit_at(info, address);
    if (!unit)
        return place;
    struct function_range *function = ranges_find(unit->functions, address);
    if (function)
        place = place_from_attributes(unit, &function->die, DW_AT_decl_file, DW_AT_decl_line);
    if (!place.file)
        place = place_from_lines(unit, address);
    if (function)
        name_place(unit, &function->die, &place);
    return place;
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
    struct compile_unit *unit = unit_at(info, address);
    return unit ? text_of(&unit->die, DW_AT_producer) : NULL;
}

/* Replaces `scope` with its block or inlined call around `address`, if it has one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

unsigned debug_info_frames(struct debug_info *info, uint64_t address,
                           struct source_place frames[static MAX_INLINE_DEPTH])
{
    struct compile_unit *unit = unit_at(info, address);
    frames[0] = unit ? place_from_lines(unit, address) : (struct source_place){0};
    struct function_range *function = unit ? ranges_find(unit->functions, address) : NULL;
    if (!function)
        return 1;

    Dwarf_Die calls[MAX_INLINE_DEPTH], scope = function->die;
    unsigned count = 0;
    calls[count++] = scope;
    while (count < MAX_INLINE_DEPTH && enter_scope(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls[count++] = scope;

    for (unsigned i = 0; i < count; i++) {
        Dwarf_Die *call = &calls[count - 1 - i];
        if (i > 0)
            frames[i] = place_from_attributes(unit, call + 1, DW_AT_call_file, DW_AT_call_line);
        name_place(unit, call, &frames[i]);
    }
    return count;
}
