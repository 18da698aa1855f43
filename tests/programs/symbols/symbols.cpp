// C++ names; see symbols.h.
#include <string>

#include "symbols.h"

// clang-format off
namespace shop {
void add(int) { DEFINED_HERE(static_cast<void (*)(int)>(add), "shop::add(int)"); }
void add(double) { DEFINED_HERE(static_cast<void (*)(double)>(add), "shop::add(double)"); }
template <typename T> struct box { static void open() { DEFINED_HERE(open, "shop::box<char>::open()"); } };
template <typename T> T twice(T value) { DEFINED_HERE(twice<T>, "shop::twice<long>(long)"); return value; }
std::string label() { DEFINED_HERE(label, "shop::label()"); return {}; }
}
namespace {
void hidden() { DEFINED_HERE(hidden, "(anonymous namespace)::hidden()"); }
}
// clang-format on

__attribute__((noinline)) static void ask_about_caller(int inner_line, int outer_line)
{
    ask("frames", __builtin_return_address(0));
    fprintf(stderr, "cart::fill(int) %s:%d < main %s:%d\n", __FILE__, inner_line, __FILE__,
            outer_line);
}

struct cart {
    __attribute__((always_inline)) void fill(int outer_line)
    {
        ask_about_caller(__LINE__, outer_line);
    }
};

int main()
{
    shop::add(1);
    shop::add(1.0);
    shop::box<char>::open();
    shop::twice(1L);
    shop::label();
    hidden();
    cart().fill(__LINE__);
}
