/* A weighted tree as a flame graph: one SVG file that needs nothing else. It is a complete picture
 * without scripts; with them, it zooms and searches. */
#ifndef CLI_REPORT_FLAME_SVG_H
#define CLI_REPORT_FLAME_SVG_H

#include <stdio.h>

#include "analysis/views/call_tree.h"
#include "support/format_number.h"

struct flame_style {
    const char *title, *subtitle;
    const char *counted; /* what a node's count is of: "call" */
    struct number_text (*weight_text)(uint64_t weight);
    unsigned hue; /* the middle of the palette, in degrees */
};

/* Writes a call tree as SVG. Each node's total must include its children's: see
 * call_tree_add_up. */
void flame_write_svg(const GArray *tree, const struct flame_style *style, FILE *stream);

/* The script, which expects the elements that flame_write_svg writes. */
extern const char FLAME_SCRIPT[];

#endif
