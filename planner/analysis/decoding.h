/* The first pass, and the one that takes the time: it decodes all of the module's code. */
#ifndef PLANNER_ANALYSIS_DECODING_H
#define PLANNER_ANALYSIS_DECODING_H

#include "planner/analysis/code_map.h"

/* Marks the kind of each instruction, and gives each part its references. */
void decode_all(struct code_map *map, unsigned threads);

#endif
