#include <criterion/criterion.h>
#include <glib.h>

#include "support/abbreviate.h"

static void expect(const char *name, size_t length, const char *expected)
{
    g_autofree char *shorter = abbreviate_name(name, length);

    cr_expect_str_eq(shorter, expected);
}

Test(abbreviate, gives_up_the_least_telling_parts_first)
{
    const char *name = "shop::cart<std::pair<int, long> >::add(std::vector<int> const&) const";

    expect(name, 80, name);
    expect(name, 50, "shop::cart<…>::add(std::vector<…> const&) const");
    expect(name, 30, "shop::cart<…>::add(…) const");
    expect(name, 22, "…cart<…>::add(…) const");
    expect(name, 5, "…add(…) const");
}

Test(abbreviate, leaves_operators_and_plain_text_alone)
{
    expect("out<char, traits>::operator<<(long, long)", 22, "out<…>::operator<<(…)");
    expect("less<key_type>::operator()(key, key)", 23, "less<…>::operator()(…)");
    expect("handle<resource>::operator->()", 24, "handle<…>::operator->()");
    expect("a_long_name_of_a_c_function", 5, "a_long_name_of_a_c_function");
    expect("when a < b, never", 5, "when a < b, never");
}
