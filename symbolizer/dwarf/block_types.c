#include "symbolizer/dwarf/block_types.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <glib.h>
#include <string.h>

enum { MAX_NESTING = 16 };

static const struct typed_allocator {
    const char *glob;
    const char *parameter; /* of its template; NULL if its result points to the type */
} TYPED_ALLOCATORS[] = {
    {"*::allocate(*", NULL},
    {"allocate", NULL},
    {"*make_unique<*", "_Tp"},
    {"*alloc::boxed::Box<*>::new", NULL},
    {"*alloc::sync::Arc<*>::new", NULL},
    {"*alloc::raw_vec::RawVec<*", "T"},
};

static bool peeled_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    return entry_of(die, DW_AT_type, type) && type_peel(type, type);
}

/* Gives what the type of `die` points to. */
static bool pointee_of(Dwarf_Die *die, Dwarf_Die *pointee)
{
    Dwarf_Die pointer;
    return peeled_type_of(die, &pointer) && dwarf_tag(&pointer) == DW_TAG_pointer_type &&
           entry_of(&pointer, DW_AT_type, pointee);
}

/* The same, also for a pointer that is the first field of a struct, as in Rust's Arc. */
static bool wrapped_pointee_of(Dwarf_Die *die, Dwarf_Die *pointee)
{
    Dwarf_Die field = *die, type;
    for (int i = 0; i < MAX_NESTING; i++) {
        if (pointee_of(&field, pointee))
            return true;
        if (!peeled_type_of(&field, &type) || dwarf_child(&type, &field) != 0)
            return false;
        while (dwarf_tag(&field) != DW_TAG_member)
            if (dwarf_siblingof(&field, &field) != 0)
                return false;
    }
    return false;
}

bool type_allocated_by(Dwarf_Die *function, const char *name, Dwarf_Die *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TYPED_ALLOCATORS); i++) {
        const struct typed_allocator *allocator = &TYPED_ALLOCATORS[i];
        if (fnmatch(allocator->glob, name, 0) == 0)
            return (allocator->parameter ? template_argument(function, allocator->parameter, type)
                                         : wrapped_pointee_of(function, type)) &&
                   type_size(type) > 1;
    }
    return false;
}

bool returns_untyped_pointer(Dwarf_Die *function)
{
    Dwarf_Die type;
    return peeled_type_of(function, &type) && dwarf_tag(&type) == DW_TAG_pointer_type &&
           !dwarf_hasattr(&type, DW_AT_type);
}

static bool is_on_line(Dwarf_Die *die, unsigned attribute, unsigned line)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 &&
           number == line;
}

/* Gives the class, if the inlined call is of its constructor. */
static bool type_constructed_by(Dwarf_Die *call, Dwarf_Die *type)
{
    Dwarf_Die origin, self;
    if (!entry_of(call, DW_AT_abstract_origin, &origin))
        return false;
    FOR_EACH_CHILD (self, &origin) {
        if (dwarf_tag(&self) != DW_TAG_formal_parameter)
            continue;
        if (!pointee_of(&self, type) || !type_peel(type, type))
            return false;
        const char *function = dwarf_diename(&origin), *class = dwarf_diename(type);
        const size_t length = class ? strcspn(class, "<") : 0;
        return function && length && strcspn(function, "<") == length &&
               strncmp(function, class, length) == 0;
    }
    return false;
}

struct line_search {
    unsigned line;
    uint64_t size;
    Dwarf_Die type, peeled;
    unsigned matches;
};

/* A pointer may be to the first of an array. */
static bool tells_type(const struct line_search *search, Dwarf_Die *die, Dwarf_Die *type)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_variable:
        return is_on_line(die, DW_AT_decl_line, search->line) && pointee_of(die, type) &&
               type_size(type) > 1 && search->size % type_size(type) == 0;
    case DW_TAG_inlined_subroutine:
        return is_on_line(die, DW_AT_call_line, search->line) && type_constructed_by(die, type) &&
               type_size(type) == search->size;
    default:
        return false;
    }
}

static void search_scope(struct line_search *search, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child, type, peeled;
    FOR_EACH_CHILD (child, scope) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_NESTING) {
            search_scope(search, &child, depth + 1);
        } else if (tells_type(search, &child, &type) && type_peel(&type, &peeled) &&
                   peeled.addr != search->peeled.addr) {
            search->type = type;
            search->peeled = peeled;
            search->matches++;
        }
    }
}

bool type_allocated_at(Dwarf_Die *function, unsigned line, uint64_t size, Dwarf_Die *type)
{
    struct line_search search = {line, size};
    Dwarf_Die origin;

    /* A variable that was optimized away may be listed only in the abstract function. */
    search_scope(&search, function, 0);
    if (entry_of(function, DW_AT_abstract_origin, &origin))
        search_scope(&search, &origin, 0);
    *type = search.type;
    return search.matches == 1;
}
