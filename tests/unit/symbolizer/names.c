#include <criterion/criterion.h>
#include <glib.h>

#include "symbolizer/names.h"

static void expect_name(const char *symbol, const char *expected)
{
    g_autofree char *name = readable_name(symbol);
    cr_expect_str_eq(name, expected);
}

Test(names, compiler_suffixes_go)
{
    expect_name("parse.constprop.0", "parse");
    expect_name("parse.part.0.isra.0.cold", "parse");
    expect_name("parse.lto_priv.0", "parse");
    expect_name("parse.llvm.1234567890", "parse");
    expect_name("_ZL5parsei.__uniq.1234", "parse(int)");
    expect_name("_Z5parsei.cold", "parse(int)");
    expect_name("lock.0", "lock");
    expect_name("memcpy@@GLIBC_2.14", "memcpy");
}

Test(names, other_dots_stay)
{
    expect_name("main._omp_fn.1", "main._omp_fn.1");
    expect_name("main.partition", "main.partition");
    expect_name(".omp_outlined.", ".omp_outlined.");
}

Test(names, cxx)
{
    expect_name("_ZNK4shop4cart4sizeEv", "shop::cart::size() const");
    expect_name("_Z3maxIiET_S0_S0_", "max<int>(int, int)");
    expect_name("_Z4callIPFivEEvT_", "call<int (*)()>(int (*)())");
    expect_name("_Z5labelB5cxx11v", "label()");
    expect_name("_Znonsense", "_Znonsense");
    expect_name("i", "i");
}

Test(names, coroutines)
{
    expect_name("_Z4workv.resume", "work() [resume]");
    expect_name("_Z4workv.cleanup", "work() [destroy]");
    expect_name("work.resume", "work [resume]");
    /* gcc 10, 12 and 15 */
    expect_name("_Z4workv.actor", "work() [resume]");
    expect_name("_Z4workPZ4workvE14_Z4workv.Frame.actor.cold", "work() [resume]");
    expect_name("_Z4workP14_Z4workv.Frame.destroy", "work() [destroy]");
    expect_name("_ZN1n1S1tEPNS0_25_ZN1n1S1tIdEE3jobT_.FrameE.actor",
                "n::S::t<double>(double) [resume]");
}

Test(names, vector_variants)
{
    expect_name("_ZGVbN4v_scale", "scale");
    expect_name("_ZGVeM16vu__Z5scalefi", "scale(float, int)");
    expect_name("_ZGVZ4mainE4once", "guard variable for main::once");
}

Test(names, fortran)
{
    expect_name("__heat_MOD_relax", "heat::relax");
    expect_name("__heat_MOD_relax._omp_fn.0", "heat::relax._omp_fn.0");
    expect_name("__heat.impl_MOD_step.constprop.0", "heat.impl::step");
    expect_name("__load_MOD_TABLE", "__load_MOD_TABLE");
    expect_name("plain_", "plain_");
}

Test(names, rust)
{
    expect_name("_ZN4shop4cart3add17h0123456789abcdefE", "shop::cart::add");
    expect_name("_ZN4shop4cart3add17h0123456789abcdefE.llvm.42", "shop::cart::add");
    expect_name("_ZN39_$LT$a..part..B$u20$as$u20$c..Print$GT$3fmt17h0123456789abcdefE",
                "<a::part::B as c::Print>::fmt");
    expect_name("_RNvNtCs1234_4shop4cart3add", "shop::cart::add");
}

Test(names, invalid_utf8_is_replaced)
{
    expect_name("caf\xe9", "caf\uFFFD");
    expect_name("caf\u00e9", "caf\u00e9");
}

Test(names, a_60_kb_template)
{
    g_autoptr(GString) symbol = g_string_new("_Z1fIJ"), expected = g_string_new("f<");
    for (int list = 0; list < 100; list++) {
        g_string_append(symbol, "4listI");
        g_string_append(expected, list ? ", list<" : "list<");
        for (int i = 0; i < 60; i++) {
            g_string_append_printf(symbol, "9type%05d", i);
            g_string_append_printf(expected, "%stype%05d", i ? ", " : "", i);
        }
        g_string_append(symbol, "E");
        g_string_append(expected, ">");
    }
    expect_name(g_string_append(symbol, "EEvv")->str, g_string_append(expected, " >()")->str);
}

Test(names, nesting_too_deep_to_print_stays_mangled)
{
    g_autofree char *pointers = g_strnfill(200000, 'P');
    g_autofree char *symbol = g_strconcat("_Z1f", pointers, "i", NULL);
    expect_name(symbol, symbol);
}

Test(names, exponential_growth_is_cut_off)
{
    /* Each parameter is a pair of the one before. */
    g_autoptr(GString) symbol = g_string_new("_Z1f4pairIiiE");
    for (const char *previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *previous; previous++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *previous, *previous);
    g_autofree char *name = readable_name(symbol->str);
    cr_expect(g_str_has_prefix(name, "f(pair<int, int>, pair<pair<int, int>"));
    cr_expect(g_str_has_suffix(name, "..."));
}
