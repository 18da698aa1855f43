#include "symbolizer/dwarf/class_traits.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "support/patterns.h"

static const char *const LIBSTDCXX_STRING[] = {
    "basic_string<char, std::char_traits<char>, std::allocator<char>*>", NULL};
static const char *const LIBCXX_STRING[] = {
    "basic_string<char, std::__*::char_traits<char>, std::__*::allocator<char>*>", NULL};
static const char *const STRING_VIEWS[] = {
    "basic_string_view<char,*", "string_view", "StringPiece", "StringRef", "&str", NULL};

/* Its only parameter is a reference to the class. A template has arguments in its name, and is
 * never such a constructor. */
static bool copies_or_moves(Dwarf_Die *method, Dwarf_Die *class)
{
    const char *name = entry_name(method), *class_name = entry_name(class);
    const size_t length = strcspn(class_name, "<");
    Dwarf_Die child, type;
    unsigned count = 0;
    bool takes_class = false;

    if (length == 0 || strncmp(name, class_name, length) != 0 || name[length])
        return false;
    FOR_EACH_CHILD (child, method) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || dwarf_hasattr(&child, DW_AT_artificial))
            continue;
        count++;
        takes_class = entry_of(&child, DW_AT_type, &type) && type_peel(&type, &type) &&
                      (dwarf_tag(&type) == DW_TAG_reference_type ||
                       dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
                      entry_of(&type, DW_AT_type, &type) && type_peel(&type, &type) &&
                      type.addr == class->addr;
    }
    return count == 1 && takes_class;
}

static bool is_user_provided(Dwarf_Die *method)
{
    return !dwarf_hasattr(method, DW_AT_artificial) && !dwarf_hasattr(method, DW_AT_deleted) &&
           entry_number(method, DW_AT_defaulted) != DW_DEFAULTED_in_class;
}

/* clang states it. For gcc it follows from the methods. */
bool class_is_passed_by_address(Dwarf_Die *class, bool has_such_part)
{
    const uint64_t convention = entry_number(class, DW_AT_calling_convention);
    unsigned constructors = 0, deleted = 0;
    Dwarf_Die child;

    if (convention == DW_CC_pass_by_value || convention == DW_CC_pass_by_reference)
        return convention == DW_CC_pass_by_reference;
    FOR_EACH_CHILD (child, class) {
        if (entry_number(&child, DW_AT_virtuality) != DW_VIRTUALITY_none)
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram)
            continue;
        const bool is_constructor = copies_or_moves(&child, class);
        if ((is_constructor || entry_name(&child)[0] == '~') && is_user_provided(&child))
            return true;
        constructors += is_constructor;
        deleted += is_constructor && dwarf_hasattr(&child, DW_AT_deleted);
    }
    return has_such_part || (constructors > 0 && deleted == constructors);
}

static bool has_new_abi(Dwarf_Die *class)
{
    Dwarf_Die declaration, *scopes = NULL;

    if (!entry_of(class, DW_AT_specification, &declaration))
        declaration = *class;
    const bool is_in_namespace = dwarf_getscopes_die(&declaration, &scopes) > 1 &&
                                 strcmp(entry_name(&scopes[1]), "__cxx11") == 0;
    free(scopes);
    return is_in_namespace;
}

enum string_form class_standard_string(Dwarf_Die *class)
{
    if (text_matches_any(LIBSTDCXX_STRING, entry_name(class)))
        return has_new_abi(class) ? STRING_BY_ADDRESS_AND_LENGTH : STRING_BY_ADDRESS;
    return text_matches_any(LIBCXX_STRING, entry_name(class)) ? STRING_OF_LIBCXX : NO_STRING;
}

bool class_is_string_view(Dwarf_Die *class)
{
    return text_matches_any(STRING_VIEWS, entry_name(class));
}
