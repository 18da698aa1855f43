/* What matters of a C++ class when it is an argument. This header is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_CLASS_TRAITS_H
#define SYMBOLIZER_DWARF_CLASS_TRAITS_H

#include "symbolizer/dwarf/entries.h"
#include "symbolizer/dwarf/value_type.h"

/* Whether the class is non-trivial for the purposes of calls, in the words of the Itanium ABI.
 * `has_such_part` says whether a base or a member is. */
bool class_is_passed_by_address(Dwarf_Die *class, bool has_such_part);

/* Returns NO_STRING unless it is std::string. A declaration is enough, since clang gives no more.
 */
enum string_form class_standard_string(Dwarf_Die *class);

/* Whether it has the name of std::string_view, or of a library's own version of that. */
bool class_is_string_view(Dwarf_Die *class);

#endif
