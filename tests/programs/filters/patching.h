/* What the patching test's program and its plugins share. */
#ifndef TESTS_PROGRAMS_FILTERS_PATCHING_H
#define TESTS_PROGRAMS_FILTERS_PATCHING_H

#include "../expect.h"

/* The functions that may be patched lie together, so that every byte of them can be watched. */
#define WATCHED __attribute__((section("watched"), noinline))

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern __attribute__((visibility("hidden"))) unsigned char __start_watched[], __stop_watched[];

/* Each of them returns three times its argument. */
typedef unsigned tripler(unsigned n);

struct plugin {
    tripler *function;
    const unsigned char *start, *end;
};

#endif
