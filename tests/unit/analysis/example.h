/* A small profile with something in every table, and figures that are easy to check by hand. */
#ifndef TESTS_UNIT_ANALYSIS_EXAMPLE_H
#define TESTS_UNIT_ANALYSIS_EXAMPLE_H

#include "analysis/profile/profile.h"

enum { EXAMPLE_MAIN, EXAMPLE_PARSE, EXAMPLE_PEEK, EXAMPLE_RENDER };

/* main calls parse and render, and both call peek. The hooks cost 10 ns inside a call and 20
 * outside. `growth` multiplies render's own time and its allocations. */
struct profile *example_profile(const char *render_name, uint64_t growth);

#endif
