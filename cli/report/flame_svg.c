#include "cli/report/flame_svg.h"

#include "cli/term/terminal.h"

enum {
    ROW_HEIGHT = 18,
    GRAPH_TOP = 84,
    MAX_ROWS = 512,
    /* Browsers grow slow beyond this, so the narrowest frames are left out. */
    MAX_FRAMES = 20000,
};

static const char STYLE_SHEET[] =
    "text, input, button { font: 12px system-ui, sans-serif; }\n"
    "#title { font-size: 17px; font-weight: 600; }\n"
    "#subtitle { fill: #666; }\n"
    "#frames svg { cursor: pointer; }\n"
    "#frames rect { stroke: #fff; stroke-width: 0.5; }\n"
    "#frames svg:hover rect { stroke: #000; stroke-width: 2; }\n"
    "#frames .match rect { fill: #e660e6; }\n"
    "#frames .above { opacity: 0.5; }\n"
    "#frames .hidden, #frames .narrow text { display: none; }\n"
    "#controls { display: flex; gap: 8px; align-items: center; justify-content: end;\n"
    "  padding-right: 10px; font: 12px system-ui, sans-serif; }\n";

static void write_text(const char *text, FILE *stream)
{
    g_autofree char *printable = cli_printable(text);
    g_autoptr(GString) valid = g_string_new(printable);
    /* Valid UTF-8, but not XML. */
    g_string_replace(valid, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(valid, "\xef\xbf\xbf", "\\uffff", 0);
    g_autofree char *escaped = g_markup_escape_text(valid->str, -1);
    fputs(escaped, stream);
}

static void write_head(const struct flame_style *style, unsigned rows, FILE *stream)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>",
            GRAPH_TOP + (rows + 1) * ROW_HEIGHT);
    write_text(style->title, stream);
    fprintf(
        stream,
        "</title>\n<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text id=\"title\" x=\"10\" y=\"24\">",
        STYLE_SHEET);
    write_text(style->title, stream);
    fputs("</text>\n<text id=\"subtitle\" x=\"10\" y=\"46\">", stream);
    write_text(style->subtitle, stream);
    fputs("</text>\n<text id=\"details\" x=\"10\" y=\"72\"/>\n"
          "<foreignObject y=\"6\" width=\"100%\" height=\"28\">\n"
          "<div xmlns=\"http://www.w3.org/1999/xhtml\" id=\"controls\"><span id=\"matched\"/>"
          "<input id=\"search\" type=\"search\" placeholder=\"Search (/)\" aria-label=\"Search\"/>"
          "<button id=\"reset\">Reset zoom</button></div>\n</foreignObject>\n",
          stream);
}

static void write_frame(const struct call_tree_node *node, uint64_t left, uint64_t whole,
                        const struct flame_style *style, FILE *stream)
{
    double share = percent_of(node->total, whole);
    fprintf(stream, "<svg x=\"%.8f%%\" width=\"%.8f%%\" y=\"%u\" height=\"%d\"%s><title>",
            percent_of(left, whole), share, node->depth * ROW_HEIGHT, ROW_HEIGHT,
            share < 2 ? " class=\"narrow\"" : "");
    write_text(node->label, stream);
    fprintf(stream, "%s: %s, %.2f%%", node->function && node->function->muted ? " [muted]" : "",
            style->weight_text(node->total).text, share);
    if (node->count && style->counted)
        fprintf(stream, ", %s", counted(node->count, style->counted).text);

    /* A function has the same colour wherever it appears. */
    uint32_t hash = g_str_hash(node->label) * 0x9e3779b1U;
    fprintf(stream,
            "</title><rect width=\"100%%\" height=\"%d\" fill=\"hsl(%u,%u%%,%u%%)\"/>"
            "<text x=\"4\" y=\"13\">",
            ROW_HEIGHT - 1, style->hue - 22 + (hash >> 24) % 44, node->depth ? 80 : 0,
            66 + (hash >> 16) % 14);
    write_text(node->label, stream);
    fputs("</text></svg>\n", stream);
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* Frames of this weight or less are left out. */
static uint64_t cut_off(const GArray *tree)
{
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint32_t i = 0; i < tree->len; i++)
        if (call_tree_node(tree, i)->depth < MAX_ROWS)
            g_array_append_val(totals, call_tree_node(tree, i)->total);
    if (totals->len <= MAX_FRAMES)
        return 0;
    g_array_sort(totals, largest_first);
    return g_array_index(totals, uint64_t, MAX_FRAMES);
}

static bool is_drawn(const struct call_tree_node *node, uint64_t too_small)
{
    return node->total > too_small && node->depth < MAX_ROWS;
}

void flame_write_svg(const GArray *tree, const struct flame_style *style, FILE *stream)
{
    uint64_t too_small = cut_off(tree);
    unsigned rows = 1, left_out = 0;
    for (uint32_t i = 0; i < tree->len; i++) {
        const struct call_tree_node *node = call_tree_node(tree, i);
        if (is_drawn(node, too_small))
            rows = MAX(rows, node->depth + 1);
        else
            left_out += node->total > 0;
    }
    write_head(style, rows, stream);

    fprintf(stream, "<svg id=\"frames\" x=\"0.6%%\" y=\"%d\" width=\"98.8%%\">\n", GRAPH_TOP);
    uint64_t next_left[MAX_ROWS + 1] = {0};
    uint32_t index = 0;
    do {
        const struct call_tree_node *node = call_tree_node(tree, index);
        bool drawn = is_drawn(node, too_small);
        if (drawn) {
            write_frame(node, next_left[node->depth], call_tree_node(tree, 0)->total, style,
                        stream);
            next_left[node->depth + 1] = next_left[node->depth];
            next_left[node->depth] += node->total;
        }
        index = call_tree_next(tree, index, !drawn);
    } while (index);
    fputs("</svg>\n", stream);
    if (left_out)
        fprintf(stream,
                "<text x=\"10\" y=\"%u\" fill=\"#666\">Too narrow or deep to draw: %s</text>\n",
                GRAPH_TOP + rows * ROW_HEIGHT + 13, counted(left_out, "frame").text);
    fprintf(stream, "<script><![CDATA[\n%s]]></script>\n</svg>\n", FLAME_SCRIPT);
}
