#include "symbolizer/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#include "symbolizer/line_table.h"
#include "symbolizer/split_files.h"

enum { MAX_SCOPE_DEPTH = 64 };

struct compile_unit {
    Dwarf_Die die;            /* with split DWARF, the skeleton, which has the lines */
    struct split_unit *split; /* with split DWARF, has the functions; else NULL */
    bool has_sought_split;
    struct line_table *lines; /* NULL if it has none */
    GArray *functions;        /* of struct function_range; NULL until first needed */
    GHashTable *copies;       /* from an inline function's DIE to an out-of-line copy's address */
    GHashTable *paths;        /* from libdw's file names to full ones */
    GHashTable *scopes;       /* from a DIE to its children's code, as struct function_range */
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
    struct split_files *split_files;
    bool has_supplement; /* DWARF 5's form of a shared file */
    GError *problem;
    GPtrArray *units;
    GArray *unit_ranges;   /* built here, as clang writes no .debug_aranges */
    GHashTable *variables; /* from an address to a Dwarf_Die, for the first `variable_units` */
    guint variable_units;
};

/* Only the first problem is kept. */
static GError **new_problem(struct debug_info *info)
{
    return info->problem ? NULL : &info->problem;
}

static void note_libdw_problem(struct debug_info *info, const char *path)
{
    unreadable(new_problem(info), "libdw %s cannot read %s: %s", dwfl_version(NULL), path,
               dwarf_errmsg(-1));
}

/* Returns a new array of struct range: the code of an entry of the unit. */
static GArray *code_of(const struct compile_unit *unit, Dwarf_Die *die)
{
    GArray *code = g_array_new(false, false, sizeof(struct range));
    Dwarf_Addr base, start, end;
    if (unit->split) {
        split_unit_ranges(unit->split, die, code);
        return code;
    }
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end)
            g_array_append_vals(code, &(struct range){start, end - start}, 1);
    return code;
}

/* Appends `element`, which starts with a struct range, once for each range of the entry. */
static void add_ranges(GArray *ranges, const struct compile_unit *unit, Dwarf_Die *die,
                       struct range *element)
{
    /* Most entries are declarations. */
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return;
    g_autoptr(GArray) code = code_of(unit, die);
    for (guint i = 0; i < code->len; i++) {
        if (!is_discarded(g_array_index(code, struct range, i).start)) {
            *element = g_array_index(code, struct range, i);
            g_array_append_vals(ranges, element, 1);
        }
    }
}

static void unit_free(void *data)
{
    struct compile_unit *unit = data;
    g_clear_pointer(&unit->lines, line_table_free);
    g_clear_pointer(&unit->split, split_unit_free);
    if (unit->functions) {
        g_array_unref(unit->functions);
        g_hash_table_unref(unit->copies);
        g_hash_table_unref(unit->paths);
        g_hash_table_unref(unit->scopes);
    }
    g_free(unit);
}

static void index_units(struct debug_info *info)
{
    Dwarf_Die die;
    Dwarf_Half version;
    int status;
    for (Dwarf_CU *cu = NULL;
         (status = dwarf_get_units(info->dwarf, cu, &cu, &version, NULL, &die, NULL)) == 0;) {
        if (!die.addr) {
            unreadable(new_problem(info), "%s has a unit of DWARF %u that libdw %s does not know",
                       info->image->path, version, dwfl_version(NULL));
            continue;
        }
        if (dwarf_tag(&die) == DW_TAG_invalid)
            note_libdw_problem(info, info->image->path);
        struct unit_range element = {.unit = g_new0(struct compile_unit, 1)};
        element.unit->die = die;
        g_ptr_array_add(info->units, element.unit);
        add_ranges(info->unit_ranges, element.unit, &die, &element.range);
    }
    if (status < 0)
        note_libdw_problem(info, info->image->path);
    ranges_sort(info->unit_ranges);
}

static Dwarf *read_dwarf(struct debug_info *info, struct elf_image *image)
{
    /* This keeps libdw from mapping a shared file whose build id has not been checked. */
    elf_image_hide_section(image, ".gnu_debugaltlink");

    Dwarf *dwarf = NULL;
    if (elf_image_load_dwarf(image, new_problem(info)) &&
        !(dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL)))
        note_libdw_problem(info, image->path);
    if (elf_image_changed(image)) {
        g_clear_pointer(&dwarf, dwarf_end);
        unreadable(new_problem(info), "%s changed while it was read", image->path);
    }
    elf_image_close(image);
    return dwarf;
}

static void read_shared_file(struct debug_info *info, struct locator *locator)
{
    const struct elf_image *image = info->image;
    const struct byte_cursor link =
        bytes_of(elf_getdata(elf_image_section(image, ".gnu_debugaltlink"), NULL));

    info->shared_image = locator_find_shared(locator, image);
    if (info->shared_image)
        info->shared = read_dwarf(info, info->shared_image);
    else if (bytes_left(&link))
        unreadable(new_problem(info), "found no %.*s that matches %s, which dwz made it share",
                   (int)MIN(bytes_left(&link), PATH_MAX), (const char *)link.next, image->path);

    /* libdw follows references to such a file into the wrong one, so only lines can be trusted. */
    info->has_supplement = elf_image_section(image, ".debug_sup");
    if (info->has_supplement)
        unreadable(new_problem(info),
                   "%s refers to a supplementary file (.debug_sup), which is not read; run dwz "
                   "without --dwarf-5",
                   image->path);
}

struct debug_info *debug_info_read(struct elf_image *image, const char *module_path,
                                   struct locator *locator)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){
        .image = image,
        .split_files = split_files_new(locator, module_path, image->path),
        .units = g_ptr_array_new_with_free_func(unit_free),
        .unit_ranges = g_array_new(false, false, sizeof(struct unit_range)),
        .variables = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    read_shared_file(info, locator);
    info->dwarf = read_dwarf(info, image);
    if (info->dwarf && info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    if (info->dwarf)
        index_units(info);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    g_ptr_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    g_hash_table_unref(info->variables);
    split_files_free(info->split_files);
    g_clear_error(&info->problem);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    elf_image_free(info->image);
    elf_image_free(info->shared_image);
    g_free(info);
}

const char *debug_info_problem(const struct debug_info *info)
{
    return info->problem ? info->problem->message : NULL;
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
    add_ranges(unit->functions, unit, die, &element.range);
    void *origin = element.range.start ? origin_of(die) : NULL;
    if (origin)
        g_hash_table_insert(unit->copies, origin, GSIZE_TO_POINTER(element.range.start));
    return DWARF_CB_OK;
}

static void find_split_unit(struct debug_info *info, struct compile_unit *unit)
{
    if (unit->has_sought_split || !split_file_name(&unit->die))
        return;
    unit->has_sought_split = true;
    struct skeleton skeleton = {
        .die = unit->die,
        .addr = bytes_of(elf_image_dwarf_data(info->image, ".debug_addr")),
        .ranges = bytes_of(elf_image_dwarf_data(info->image, ".debug_ranges")),
        .rnglists = bytes_of(elf_image_dwarf_data(info->image, ".debug_rnglists")),
    };
    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &skeleton.id, NULL, NULL);
    unit->split = split_files_find(info->split_files, &skeleton, new_problem(info));
}

static Dwarf_Die *root_of(struct compile_unit *unit)
{
    return unit->split ? split_unit_root(unit->split) : &unit->die;
}

static void index_functions(struct debug_info *info, struct compile_unit *unit)
{
    unit->functions = g_array_new(false, false, sizeof(struct function_range));
    unit->copies = g_hash_table_new(NULL, NULL);
    unit->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    unit->scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (info->has_supplement)
        return;

    find_split_unit(info, unit);
    if (dwarf_getfuncs(root_of(unit), index_function, unit, 0) < 0)
        note_libdw_problem(info, unit->split ? split_file_name(&unit->die) : info->image->path);
    ranges_sort(unit->functions);
}

static void take_lines(struct debug_info *info, struct compile_unit *unit)
{
    Elf_Data *section = elf_image_dwarf_data(info->image, ".debug_line");
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (section && section->d_buf &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0)
        unit->lines = line_table_take(section->d_buf, section->d_size, offset);
    if (unit->lines && !line_table_is_readable(unit->lines))
        unreadable(new_problem(info),
                   "%s has a line table that is damaged, big-endian or of an unknown version",
                   info->image->path);
}

static struct compile_unit *unit_at(struct debug_info *info, uint64_t address)
{
    struct unit_range *found = ranges_find(info->unit_ranges, address);
    if (found && !found->unit->functions) {
        take_lines(info, found->unit);
        index_functions(info, found->unit);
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
    return (struct source_place){.file = file_path(unit, unit->split ? &unit->die : &owner, index),
                                 .line = (unsigned)number};
}

static struct source_place place_from_lines(struct compile_unit *unit, uint64_t address)
{
    const struct line_row *row = unit->lines ? line_table_find(unit->lines, address) : NULL;
    if (!row)
        return (struct source_place){0};
    return (struct source_place){.file = file_path(unit, &unit->die, row->file), .line = row->line};
}

/* The language is that of the unit that has the name: with LTO, not the one that has the code. */
static const char *fortran_name_of(Dwarf_Die *function)
{
    Dwarf_Attribute name;
    Dwarf_Die owner;
    if (!dwarf_attr_integrate(function, DW_AT_name, &name) ||
        !dwarf_cu_die(name.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    switch (dwarf_srclang(&owner)) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return dwarf_formstring(&name);
    default:
        return NULL;
    }
}

static void name_place(struct compile_unit *unit, Dwarf_Die *function, struct source_place *place)
{
    place->fortran_name = fortran_name_of(function);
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

bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function)
{
    struct compile_unit *unit = unit_at(info, address);
    const struct function_range *found = unit ? ranges_find(unit->functions, address) : NULL;

    if (!found || found->range.start != address)
        return false;
    *function = found->die;
    return true;
}

bool debug_info_is_inlined(struct debug_info *info, uint64_t address)
{
    struct compile_unit *unit = unit_at(info, address);
    struct function_range *function = unit ? ranges_find(unit->functions, address) : NULL;
    Dwarf_Attribute attribute;
    Dwarf_Word how;

    return function &&
           dwarf_formudata(dwarf_attr_integrate(&function->die, DW_AT_inline, &attribute), &how) ==
               0 &&
           (how == DW_INL_inlined || how == DW_INL_declared_inlined);
}

void debug_info_function_code(struct debug_info *info, uint64_t address, GArray *code)
{
    struct compile_unit *unit = unit_at(info, address);
    struct function_range *function = unit ? ranges_find(unit->functions, address) : NULL;
    if (function)
        add_ranges(code, unit, &function->die, &(struct range){0});
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
    struct compile_unit *unit = unit_at(info, address);
    return unit ? text_of(root_of(unit), DW_AT_producer) : NULL;
}

/* A large function has thousands of inlined calls, too many to decode for each address. */
static const GArray *inner_scopes(const struct compile_unit *unit, Dwarf_Die *scope)
{
    GArray *inner = g_hash_table_lookup(unit->scopes, scope->addr);
    struct function_range element;

    if (inner)
        return inner;
    inner = g_array_new(false, false, sizeof element);
    FOR_EACH_CHILD (element.die, scope) {
        if (dwarf_tag(&element.die) != DW_TAG_subprogram)
            add_ranges(inner, unit, &element.die, &element.range);
    }
    g_hash_table_insert(unit->scopes, scope->addr, inner);
    return inner;
}

/* Replaces `scope` with its block or inlined call around `address`, if it has one. Their ranges may
 * overlap, and then the first counts. */
static bool enter_scope(const struct compile_unit *unit, Dwarf_Die *scope, uint64_t address)
{
    const GArray *inner = inner_scopes(unit, scope);

    for (guint i = 0; i < inner->len; i++) {
        const struct function_range *child = &g_array_index(inner, struct function_range, i);
        if (address - child->range.start < child->range.size) {
            *scope = child->die;
            return true;
        }
    }
    return false;
}

unsigned debug_info_calls(struct debug_info *info, uint64_t address,
                          Dwarf_Die calls[static MAX_INLINE_DEPTH])
{
    struct compile_unit *unit = unit_at(info, address);
    struct function_range *function = unit ? ranges_find(unit->functions, address) : NULL;
    if (!function)
        return 0;

    Dwarf_Die scope = function->die;
    unsigned count = 0;
    calls[count++] = scope;
    while (count < MAX_INLINE_DEPTH && enter_scope(unit, &scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls[count++] = scope;
    return count;
}

unsigned debug_info_frames(struct debug_info *info, uint64_t address,
                           struct source_place frames[static MAX_INLINE_DEPTH])
{
    struct compile_unit *unit = unit_at(info, address);
    Dwarf_Die calls[MAX_INLINE_DEPTH];
    const unsigned count = unit ? debug_info_calls(info, address, calls) : 0;

    frames[0] = unit ? place_from_lines(unit, address) : (struct source_place){0};
    for (unsigned i = 0; i < count; i++) {
        Dwarf_Die *call = &calls[count - 1 - i];
        if (i > 0)
            frames[i] = place_from_attributes(unit, call + 1, DW_AT_call_file, DW_AT_call_line);
        name_place(unit, call, &frames[i]);
    }
    return MAX(count, 1);
}

/* Returns 0 unless the variable has one fixed address. libdw cannot find the addresses of our
 * split units, so the expression is read here. */
static uint64_t address_of_variable(const struct compile_unit *unit, Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Block block;
    Dwarf_Op *operations;
    size_t count;
    uint64_t address = 0;

    if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) != 0)
        return 0;
    struct byte_cursor bytes = {block.data, block.data + block.length};
    const uint64_t operation = bytes_fixed(&bytes, 1);
    if (operation == DW_OP_addr) {
        address = bytes_fixed(&bytes, sizeof address);
    } else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index) {
        Dwarf_Attribute value;
        if (unit->split)
            address = split_unit_read_address(unit->split, &bytes);
        else if (dwarf_getlocation(&location, &operations, &count) == 0 && count == 1 &&
                 dwarf_getlocation_attr(&location, operations, &value) == 0 &&
                 dwarf_formaddr(&value, &address) == 0)
            return address;
    }
    return bytes_left(&bytes) ? 0 : address;
}

static void index_variables(struct debug_info *info, const struct compile_unit *unit,
                            Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        const uint64_t address = tag == DW_TAG_variable ? address_of_variable(unit, &child) : 0;
        /* An empty variable has the address of the next one. */
        Dwarf_Die type;
        if (address && entry_of(&child, DW_AT_type, &type) && type_size(&type) > 0)
            g_hash_table_insert(info->variables, GSIZE_TO_POINTER(address),
                                g_memdup2(&type, sizeof type));
        else if (depth < MAX_SCOPE_DEPTH && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                             tag == DW_TAG_lexical_block))
            index_variables(info, unit, &child, depth + 1);
    }
}

bool debug_info_variable_type(struct debug_info *info, uint64_t address, Dwarf_Die *type)
{
    const Dwarf_Die *found;

    while (!(found = g_hash_table_lookup(info->variables, GSIZE_TO_POINTER(address)))) {
        if (info->has_supplement || info->variable_units == info->units->len)
            return false;
        struct compile_unit *unit = info->units->pdata[info->variable_units++];
        find_split_unit(info, unit);
        index_variables(info, unit, root_of(unit), 0);
    }
    *type = *found;
    return true;
}
