#include "symbolizer/dwarf/entries.h"

#include <dwarf.h>
#include <string.h>

/* Damaged entries may refer to themselves. */
enum { MAX_REFERENCES = 32 };

bool entry_of(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), result);
}

uint64_t entry_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 ? number : 0;
}

const char *entry_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    return name ? name : "";
}

bool type_peel_once(Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return entry_of(type, DW_AT_type, type);
    default:
        return entry_of(type, DW_AT_signature, type);
    }
}

bool type_peel(Dwarf_Die *type, Dwarf_Die *result)
{
    *result = *type;
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (!type_peel_once(result))
            return true;
    return false;
}

uint64_t type_size(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    Dwarf_Word size;
    return type_peel(type, &peeled) && dwarf_aggregate_size(&peeled, &size) == 0 ? size : 0;
}

bool template_argument(Dwarf_Die *die, const char *parameter, Dwarf_Die *result)
{
    Dwarf_Die scope = *die, child;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        FOR_EACH_CHILD (child, &scope)
            if (dwarf_tag(&child) == DW_TAG_template_type_parameter &&
                strcmp(entry_name(&child), parameter) == 0)
                return entry_of(&child, DW_AT_type, result);
        if (!entry_of(&scope, DW_AT_abstract_origin, &scope) &&
            !entry_of(&scope, DW_AT_specification, &scope))
            break;
    }
    return false;
}
