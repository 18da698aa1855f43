#include "symbolizer/dwarf/members.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "support/library_code.h"
#include "support/patterns.h"

/* This bounds the work on damaged types, which may contain themselves. */
enum { MAX_VISITS = 1000 };

enum { FUTEX_BYTES = 4, MAX_DIMENSIONS = 8 };

/* Each of these is globs for the name of a type. */
static const char *const C_LOCKS[] = {
    "pthread_*_t", "sem_t", "mtx_t", "cnd_t", "once_flag", "omp_*lock_t", NULL,
};
static const char *const CXX_LOCKS[] = {"*mutex*", "condition_variable*", NULL};
static const char *const WRAPPERS[] = {
    "*[Mm]utex*", "*Lock", "*[_nw]lock", "*[_nw]lock_t", "*CondVar", NULL,
};
static const char *const MAP_ENTRIES[] = {"pair<const *", "pair<* const, *", NULL};
/* The standard library keeps an object of the type `_Tp` in their bytes. */
static const char *const RAW_STORAGE[] = {
    "__aligned_buffer<*",
    "__aligned_membuf<*",
    "__shared_ptr_emplace<*",
    NULL,
};

struct search {
    GHashTable *standard_types;
    unsigned visits;
};

/* A class that is being searched. */
struct owner {
    Dwarf_Die *type;
    Dwarf_Die *derived; /* the class that has it as a base, at any depth, or else itself */
    bool hides_members;
};

/* Entries do not name their parents, so this walks the top of the unit. */
static bool is_in_standard_namespace(Dwarf_Die *type)
{
    Dwarf_Die declaration, root, child, outermost;
    if (!entry_of(type, DW_AT_specification, &declaration))
        declaration = *type;
    if (!dwarf_diecu(&declaration, &root, NULL, NULL))
        return false;
    outermost = root;
    FOR_EACH_CHILD (child, &root) {
        if (child.addr > declaration.addr)
            break;
        outermost = child;
    }
    return dwarf_tag(&outermost) == DW_TAG_namespace &&
           is_standard_namespace(entry_name(&outermost), dwarf_srclang(&root) == DW_LANG_Rust);
}

static bool is_standard(struct search *search, Dwarf_Die *type)
{
    void *answer;
    if (!g_hash_table_lookup_extended(search->standard_types, type->addr, NULL, &answer)) {
        answer = GINT_TO_POINTER(is_in_standard_namespace(type));
        g_hash_table_insert(search->standard_types, type->addr, answer);
    }
    return answer;
}

static bool number_of(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number)
{
    Dwarf_Attribute value;
    return dwarf_formudata(dwarf_attr(die, attribute, &value), number) == 0;
}

static bool is_field(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration);
}

/* Counts the fields of a class and its bases that have this name, or all if it is NULL. */
static unsigned count_fields(struct search *search, Dwarf_Die *type, const char *name)
{
    Dwarf_Die child, base;
    unsigned count = 0;
    FOR_EACH_CHILD (child, type) {
        if (is_field(&child))
            count += !name || strcmp(entry_name(&child), name) == 0;
        else if (dwarf_tag(&child) == DW_TAG_inheritance && search->visits++ < MAX_VISITS &&
                 entry_of(&child, DW_AT_type, &base) && type_peel(&base, &base))
            count += count_fields(search, &base, name);
    }
    return count;
}

/* Nothing is known of what is at the offset. */
static struct member unknown_at(uint64_t offset)
{
    return (struct member){g_string_new(NULL), offset};
}

static struct member search_type(struct search *search, Dwarf_Die *type, uint64_t offset,
                                 Dwarf_Die *derived);

static void prepend_field(struct search *search, const struct owner *owner, const char *name,
                          GString *path)
{
    /* Rust calls the fields of a tuple "__0" and so on. */
    const bool is_number = g_str_has_prefix(name, "__") && g_ascii_isdigit(name[2]);
    g_string_prepend(path, is_number ? name + 2 : name);
    if (owner->derived->addr != owner->type->addr && count_fields(search, owner->derived, name) > 1)
        g_string_prepend(g_string_prepend(path, "::"), entry_name(owner->type));
    g_string_prepend_c(path, '.');
}

static bool is_only_declared(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    return type_peel(type, &peeled) && dwarf_hasattr(&peeled, DW_AT_declaration);
}

/* clang leaves the definition of a class to the unit that has its constructor. A field of such a
 * class reaches to the next field. */
static uint64_t size_of_part(const struct owner *owner, Dwarf_Die *type, uint64_t start)
{
    Dwarf_Word end = type_size(owner->type), next;
    Dwarf_Die child;
    if (!is_only_declared(type))
        return type_size(type);
    FOR_EACH_CHILD (child, owner->type)
        if (number_of(&child, DW_AT_data_member_location, &next) && next > start)
            end = MIN(end, next);
    return end - MIN(start, end);
}

/* `part` is a field or a base class. Returns false if it does not hold the offset. A bit field is
 * no lock, and the place of a virtual base is not fixed. */
static bool search_part(struct search *search, const struct owner *owner, Dwarf_Die *part,
                        uint64_t offset, struct member *found)
{
    const bool is_base = dwarf_tag(part) == DW_TAG_inheritance;
    Dwarf_Word start = 0;
    Dwarf_Die type;
    if ((!is_base && !is_field(part)) || dwarf_hasattr(part, DW_AT_bit_size) ||
        (dwarf_hasattr(part, DW_AT_data_member_location) &&
         !number_of(part, DW_AT_data_member_location, &start)) ||
        !entry_of(part, DW_AT_type, &type) || offset - start >= size_of_part(owner, &type, start))
        return false;

    const char *name = entry_name(part);
    *found = search_type(search, &type, offset - start, is_base ? owner->derived : NULL);
    const bool is_unknown = found->path->len == 0 && !found->is_lock;
    /* The name of a field that fills its class, and has no known lock, would add nothing. */
    if (*name && !owner->hides_members &&
        !(is_unknown && type_size(&type) == type_size(owner->type)))
        prepend_field(search, owner, name, found->path);
    else if (is_unknown)
        found->offset = offset;
    return true;
}

/* The parts of a class that hold an offset. More than one may in a union or a Rust enum, and where
 * a part is empty or ends in padding. */
struct candidates {
    struct member best;
    unsigned count, locks;
};

static void add_candidates(struct search *search, const struct owner *owner, Dwarf_Die *scope,
                           uint64_t offset, struct candidates *all)
{
    Dwarf_Die child;
    struct member found;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) && search->visits++ < MAX_VISITS)
            add_candidates(search, owner, &child, offset, all);
        if (dwarf_tag(scope) == DW_TAG_variant_part ||
            !search_part(search, owner, &child, offset, &found))
            continue;
        all->count++;
        all->locks += found.is_lock && !(all->locks && g_string_equal(found.path, all->best.path));
        if (!all->best.is_lock) {
            g_string_free(all->best.path, true);
            all->best = found;
        } else {
            g_string_free(found.path, true);
        }
    }
}

/* libc++ has the object after the counts of a shared pointer. */
static struct member search_storage(struct search *search, Dwarf_Die *storage, uint64_t offset)
{
    Dwarf_Die child, type;
    Dwarf_Word start = 0;
    FOR_EACH_CHILD (child, storage)
        if (is_field(&child))
            number_of(&child, DW_AT_data_member_location, &start);
    if (!template_argument(storage, "_Tp", &type) || offset - start >= type_size(&type))
        return unknown_at(offset);
    struct member found = search_type(search, &type, offset - start, NULL);
    if (found.path->len == 0 && !found.is_lock)
        found.offset = offset;
    return found;
}

/* The program writes the members of a pair, unless a map has made it. It does not write the one
 * member of its own class of locks. */
static bool hides_members(struct search *search, Dwarf_Die *type, const char *name)
{
    if (is_standard(search, type))
        return !g_str_has_prefix(name, "pair<") || text_matches_any(MAP_ENTRIES, name);
    return text_matches_any(WRAPPERS, name) && count_fields(search, type, NULL) == 1;
}

static struct member search_class(struct search *search, Dwarf_Die *type, const char *name,
                                  uint64_t offset, Dwarf_Die *derived)
{
    const bool is_library = is_standard(search, type);
    if (is_library && text_matches_any(RAW_STORAGE, name))
        return search_storage(search, type, offset);
    if (is_library && is_only_declared(type) && text_matches_any(CXX_LOCKS, name))
        return (struct member){g_string_new(NULL), .is_lock = true};
    /* Its elements have no names that would tell them apart. */
    if (is_library && g_str_has_prefix(name, "tuple<"))
        return unknown_at(offset);

    const struct owner owner = {type, derived ? derived : type, hides_members(search, type, name)};
    struct candidates all = {unknown_at(offset)};
    add_candidates(search, &owner, type, offset, &all);
    if (all.count > 1 && all.locks != 1) {
        g_string_free(all.best.path, true);
        all.best = unknown_at(offset);
    }
    if (!is_library && *name && *name != '(')
        all.best.owner = name;
    return all.best;
}

static struct member search_array(struct search *search, Dwarf_Die *array, uint64_t offset)
{
    Dwarf_Word lengths[MAX_DIMENSIONS];
    unsigned dimensions = 0;
    Dwarf_Die element, child;
    const uint64_t size = entry_of(array, DW_AT_type, &element) ? type_size(&element) : 0;

    /* Bytes are storage for something else, and Fortran's arrays are laid out otherwise. */
    if (size <= 1 || dwarf_hasattr(array, DW_AT_ordering))
        return unknown_at(offset);
    FOR_EACH_CHILD (child, array) {
        if (dimensions == MAX_DIMENSIONS)
            return unknown_at(offset);
        Dwarf_Word *length = &lengths[dimensions++];
        if (!number_of(&child, DW_AT_count, length))
            *length = number_of(&child, DW_AT_upper_bound, length) ? *length + 1 : 0;
        if (dimensions > 1 && *length == 0)
            return unknown_at(offset);
    }
    struct member found = search_type(search, &element, offset % size, NULL);
    for (uint64_t index = offset / size; dimensions-- > 0;) {
        g_autofree char *text =
            g_strdup_printf("[%" PRIu64 "]", dimensions ? index % lengths[dimensions] : index);
        g_string_prepend(found.path, text);
        index /= dimensions ? lengths[dimensions] : 1;
    }
    return found;
}

static struct member search_type(struct search *search, Dwarf_Die *declared, uint64_t offset,
                                 Dwarf_Die *derived)
{
    Dwarf_Die type = *declared;
    const char *name = "";

    /* A struct that has no name goes by its typedef. */
    do {
        if (search->visits++ >= MAX_VISITS)
            return unknown_at(offset);
        name = *entry_name(&type) ? entry_name(&type) : name;
        if (text_matches_any(C_LOCKS, name))
            return (struct member){g_string_new(NULL), .is_lock = true};
    } while (type_peel_once(&type));

    switch (dwarf_tag(&type)) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return search_class(search, &type, name, offset, derived);
    case DW_TAG_array_type:
        return search_array(search, &type, offset);
    default:
        return (struct member){g_string_new(NULL), offset,
                               .is_lock = offset == 0 && type_size(&type) == FUTEX_BYTES};
    }
}

struct member member_at(GHashTable *standard_types, Dwarf_Die *type, uint64_t offset)
{
    struct search search = {standard_types};
    struct member found = search_type(&search, type, offset, NULL);

    if (search.visits < MAX_VISITS)
        return found;
    g_string_free(found.path, true);
    return unknown_at(offset);
}
