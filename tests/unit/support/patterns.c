#include <criterion/criterion.h>

#include "support/patterns.h"

static void expect_cut(const char *name, const char *expected)
{
    g_autofree char *copy = g_strdup(name);
    cr_expect_eq(name_cut_parameters(copy), !g_str_equal(name, expected), "%s", name);
    cr_expect_str_eq(copy, expected);
}

Test(patterns, parameters_are_cut)
{
    expect_cut("ns::f(int) const", "ns::f");
    expect_cut("call<int (*)()>(int (*)())", "call<int (*)()>");
    expect_cut("less::operator()(int, int)", "less::operator()");
    expect_cut("main", "main");
    expect_cut("(anonymous namespace)::lock", "(anonymous namespace)::lock");
}
