#include "cli/tree/tree_table.h"

#include "analysis/views/corrected.h"
#include "cli/report/stacks.h"
#include "support/format_number.h"

enum { DRAWN_LEVELS = 24 };

enum { FUNCTION, CALLS = 2, SAMPLES = 10, OUTLINE };

static const struct column COLUMNS[] = {
    [FUNCTION] = {"function", "function", COLUMN_TEXT, 0, 0},
    {"depth", "depth", COLUMN_ID, 0, 0},
    [CALLS] = {"calls", "calls", COLUMN_COUNT, 5, 0},
    {"total_ns", "raw total", COLUMN_DURATION, 3, 2},
    {"self_ns", "raw self", COLUMN_DURATION, 0, 0},
    {"corrected_total_ns", "total", COLUMN_DURATION, 2, 0},
    {"corrected_self_ns", "self", COLUMN_DURATION, 4, 1},
    {"share_percent", "share", COLUMN_PERCENT, 1, 0},
    {"source", "source", COLUMN_PATH, 0, 0},
    {"muted", NULL, COLUMN_FLAG, 0, 0},
    [SAMPLES] = {"samples", "samples", COLUMN_COUNT, 0, 0},
    [OUTLINE] = {NULL, "function", COLUMN_TEXT, 6, 0},
};

static bool has_later_sibling(const GArray *tree, const bool *shown,
                              const struct call_tree_node *node)
{
    while (node->next_sibling && !shown[node->next_sibling])
        node = call_tree_node(tree, node->next_sibling);
    return node->next_sibling != 0;
}

/* `continues` remembers, for each level drawn, whether its branch goes on below this row. */
static const char *outline(struct table *table, const struct call_tree_node *node, bool is_last,
                           const char *mark, bool *continues)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned level = 2; level < MIN(node->depth, DRAWN_LEVELS + 1); level++)
        g_string_append(lines, continues[level] ? "│ " : "  ");
    if (node->depth > DRAWN_LEVELS) {
        g_string_append_printf(lines, "[%u]", node->depth);
    } else if (node->depth > 1) {
        g_string_append(lines, is_last ? "└" : "├");
        continues[node->depth] = !is_last;
    }
    return table_printf(table, "%s%s%s%s", lines->str, mark, lines->len || *mark ? " " : "",
                        node->name);
}

struct table *tree_tabulate(const GArray *tree, const bool *shown, bool of_samples,
                            bool marks_folds)
{
    struct table *table = table_new(COLUMNS, G_N_ELEMENTS(COLUMNS));
    bool continues[DRAWN_LEVELS + 1] = {false};
    for (uint32_t i = call_tree_next(tree, 0, false); i; i = call_tree_next(tree, i, !shown[i])) {
        if (!shown[i])
            continue;
        const struct call_tree_node *node = call_tree_node(tree, i);
        bool muted = node->function && node->function->muted;
        const bool is_folded = node->first_child && !shown[node->first_child];
        const char *mark = !marks_folds ? "" : is_folded ? "+" : "─";
        union cell cells[G_N_ELEMENTS(COLUMNS)] = {
            {.text = node->name},
            {node->depth - 1},
            {of_samples ? 0 : node->count},
            {of_samples ? node->total : node->raw_total},
            {of_samples ? node->self : node->raw_self},
            {node->total},
            {node->self},
            {.real = percent_of(node->total, call_tree_node(tree, 0)->total)},
            {.text = node->function ? symbol_source_text(table, &node->function->symbol) : NULL},
            {muted},
            {of_samples ? node->count : 0},
            {.text = outline(table, node, !has_later_sibling(tree, shown, node), mark, continues)},
        };
        struct table_row *row = table_add(table, cells);
        row->subject = node;
        row->tag = muted ? "muted" : NULL;
    }
    return table;
}

void tree_choose_columns(struct table *table, const struct profile *profile, bool of_samples,
                         bool of_callers)
{
    if (!profile_has_corrections(profile) || of_samples)
        table_hide_raw(table);
    if (of_samples) {
        table->columns[SAMPLES].place = table->columns[CALLS].place;
        table->columns[CALLS].place = 0;
    }
    if (of_callers)
        table->columns[OUTLINE].heading = "called from";
}
