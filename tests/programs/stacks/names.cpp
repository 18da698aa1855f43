// Functions whose names are hard to carry: very many, very long, and not UTF-8.
#include "../expect.h"

#ifndef MANY
#define MANY 10
#endif

#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)

extern "C" {
void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);
extern char first_of_many[];
}

// A compiler would take a minute over so many, so these are just symbols, four bytes apart.
// clang-format off
__asm__(".pushsection .text\n"
        ".macro one\n"
        ".type many_\\@, %function\n"
        "many_\\@: .long 0\n"
        ".size many_\\@, 4\n"
        ".endm\n"
        ".globl first_of_many\n"
        ".long 0\n"
        "first_of_many: .long 0\n"
        ".rept " TEXT(MANY) "\n"
        "one\n"
        ".endr\n"
        ".popsection");
// clang-format on

struct 長い名前 {
};
template <typename Left, typename Right> struct 対 {
};
template <int Levels> struct tree {
    using type = 対<typename tree<Levels - 1>::type, typename tree<Levels - 1>::type>;
};
template <> struct tree<0> {
    using type = 長い名前;
};

template <typename Type> OUT_OF_LINE void long_name()
{
    __asm__ volatile("");
}

// The test renames it to something that is not UTF-8.
extern "C" OUT_OF_LINE void to_be_garbled()
{
    __asm__ volatile("");
}

static OUT_OF_LINE void call_many()
{
    for (long i = 1; i <= MANY; i++) {
        __cyg_profile_func_enter(first_of_many + 4 * i, nullptr);
        __cyg_profile_func_exit(first_of_many + 4 * i, nullptr);
    }
}

int main()
{
    KEEPING_ERRNO(call_many(), long_name<tree<12>::type>(), to_be_garbled());
    puts("done");
}
