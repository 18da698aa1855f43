/* Writes the stubs and the patches of a function whose windows have been chosen. */
#ifndef PLANNER_STUBS_H
#define PLANNER_STUBS_H

#include "planner/analysis/windows.h"

void stubs_write(struct plan_writer *writer, const struct code_map *map, const struct sites *sites,
                 const struct windows *windows);

#endif
