/* fxtprof tree: the call tree from the top down, or a function's callers. */
#include "analysis/views/call_tree.h"
#include "analysis/views/cpu_usage.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/patterns.h"
#include "cli/common/profile_input.h"
#include "cli/report/replay.h"
#include "cli/report/report_header.h"
#include "cli/report/sample_notes.h"
#include "cli/table/table_options.h"
#include "cli/term/text.h"
#include "cli/tree/tree_table.h"
#include "protocol/quantity.h"

extern const struct cli_command tree_command;

enum { TEXT_ROWS = 100, CALLER_LEVELS = 12 };

struct tree_request {
    char *by, *callers, *function, *min_duration, *format, *output, **through;
    int top, depth;
    gboolean raw, replay;
    struct call_limits limits;
    bool of_samples;
};

struct candidate {
    uint64_t total, raw_total; /* no more than its parent's, so that parents are chosen first */
    uint32_t node;
};

static int largest_first(gconstpointer left, gconstpointer right)
{
    const struct candidate *a = left, *b = right;
    if (a->total != b->total)
        return a->total < b->total ? 1 : -1;
    return (a->raw_total < b->raw_total) - (a->raw_total > b->raw_total);
}

/* Returns a flag for each node that says whether it is within the limits and among the `top`
 * largest such nodes. */
static bool *choose_nodes(const GArray *tree, const struct call_limits *limits, unsigned top,
                          unsigned *left_out)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (uint32_t i = 0; i < tree->len; i++) {
        const struct call_tree_node *node = call_tree_node(tree, i);
        struct candidate candidate = {UINT64_MAX, UINT64_MAX, i};
        if (i > 0) {
            const struct candidate *parent =
                &g_array_index(ranking, struct candidate, node->parent);
            candidate.total = MIN(node->total, parent->total);
            candidate.raw_total = MIN(node->raw_total, parent->raw_total);
        }
        g_array_append_val(ranking, candidate);
    }
    g_array_sort(ranking, largest_first);

    bool *shown = g_new0(bool, MAX(tree->len, 1));
    unsigned count = 0;
    for (uint32_t i = 1; i < ranking->len; i++) {
        const struct candidate *candidate = &g_array_index(ranking, struct candidate, i);
        if (candidate->total >= limits->min_ns &&
            call_tree_node(tree, candidate->node)->depth <= limits->depth)
            shown[candidate->node] = ++count <= top || top == 0;
    }
    *left_out = top && count > top ? count - top : 0;
    return shown;
}

static const char *why_empty(const struct profile *profile, const struct tree_request *request)
{
    if (request->of_samples)
        return profile->samples->len ? "No sampled stack is within the limits." : NO_SAMPLES;
    return profile->nodes->len ? "No call is within the limits." : no_calls_advice(profile);
}

static void print_text(const struct profile *profile, const struct tree_request *request,
                       struct table *table, FILE *stream)
{
    report_header_print_caveats(profile, stream);
    tree_choose_columns(table, profile, request->of_samples, request->callers);
    table_print_text(table, stream);
    if (table->rows->len == 0)
        text_paragraph(stream, CLI_PLAIN, NULL, "%s", why_empty(profile, request));
    else if (request->callers)
        text_paragraph(stream, CLI_DIM, NULL,
                       "Each row has the %s and time of %s that came by that path.",
                       request->of_samples ? "samples" : "calls", request->callers);
    if (request->of_samples && table->rows->len > 0)
        sample_notes_print(profile, stream);
    for (unsigned i = 0; i < table->rows->len; i++) {
        if (name_is_address(table_row(table, i)->cells[table->name_column].text)) {
            print_address_hint(stream);
            break;
        }
    }
}

static GArray *build_tree(const struct profile *profile, const struct tree_request *request,
                          const bool *chosen)
{
    unsigned levels = request->depth == COUNT_NOT_GIVEN ? CALLER_LEVELS : request->limits.depth;
    if (request->callers)
        return request->of_samples ? call_tree_of_sampled_callers(profile, chosen, levels)
                                   : call_tree_of_callers(profile, chosen, levels);
    return request->of_samples ? call_tree_of_samples(profile, chosen)
                               : call_tree_of_calls(profile, chosen);
}

static int print_tree(const struct profile *profile, const struct tree_request *request,
                      enum table_format format, const char *path, FILE *stream)
{
    const char *pattern = request->callers ? request->callers : request->function;
    const char *flag = request->callers ? "--callers" : "--function";
    const GArray *rows = request->of_samples ? profile->frames : profile->functions;
    g_autofree bool *chosen = pattern ? choose_functions(profile, rows, flag, pattern) : NULL;
    if (pattern && !chosen)
        return CLI_FAILURE;
    g_autoptr(GArray) tree = build_tree(profile, request, chosen);
    unsigned left_out;
    g_autofree bool *shown = choose_nodes(tree, &request->limits,
                                          rows_wanted(request->top, format, TEXT_ROWS), &left_out);
    struct table *table = tree_tabulate(tree, shown, request->of_samples, false);
    table->rows_left_out = left_out;
    if (format == TABLE_TEXT)
        print_text(profile, request, table, stream);
    else
        report_header_print_with_rows(profile, path, table, format, stream);
    table_free(table);
    return CLI_SUCCESS;
}

static int check_request(struct tree_request *request, int format)
{
    if (format < 0 || !count_option_is_valid("--top", request->top) ||
        !count_option_is_valid("--depth", request->depth))
        return CLI_MISUSE;
    if (request->callers && (request->function || request->replay))
        return cli_misuse("--callers goes with neither --function nor --replay");
    const int measure =
        request->by ? cli_parse_choice("--by", request->by, (const char *[]){"time", "cpu", NULL})
                    : 0;
    if (measure < 0)
        return CLI_MISUSE;
    request->of_samples = measure > 0;
    if (request->replay && (request->of_samples || request->through))
        return cli_misuse("--replay goes with neither --by cpu nor --through");
    if (request->replay && format != TABLE_TEXT)
        return cli_misuse("--replay prints only text; `fxtprof convert --to json` has every call");
    if (request->min_duration &&
        !quantity_parse_duration(request->min_duration, &request->limits.min_ns))
        return cli_misuse("--min-duration accepts a time such as 10us or 1.5ms, not '%s'",
                          request->min_duration);
    request->limits.depth = request->depth > 0 ? (unsigned)request->depth : G_MAXUINT;
    return CLI_SUCCESS;
}

static int run_request(struct tree_request *request, int argc, char **argv)
{
    int format = table_parse_format(request->format);
    if (check_request(request, format) != CLI_SUCCESS)
        return CLI_MISUSE;
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(request->output, path))
        return CLI_MISUSE;
    struct cli_text_output output;
    if (!cli_open_text_output(&output, request->output))
        return CLI_FAILURE;

    int status = CLI_FAILURE;
    struct profile *profile = NULL;
    if (request->replay)
        status = replay_calls(path, request->function, &request->limits,
                              rows_wanted(request->top, TABLE_TEXT, 0), output.stream);
    else
        profile = cli_see_through(cli_load_profile(path, request->raw), request->through,
                                  THROUGH_FRAMES_AND_PATHS);
    if (profile) {
        request->of_samples |= !request->by && profile_prefers_samples(profile);
        status = print_tree(profile, request, (enum table_format)format, path, output.stream);
    }
    profile_free(profile);
    return cli_close_text_output(&output, status);
}

static int run_tree(int argc, char **argv)
{
    struct tree_request request = {.top = COUNT_NOT_GIVEN, .depth = COUNT_NOT_GIVEN};
    const GOptionEntry options[] = {
        {"by", 'b', 0, G_OPTION_ARG_STRING, &request.by,
         "What to show: time (default) or cpu (from samples; default without calls)", "MEASURE"},
        {"function", 0, 0, G_OPTION_ARG_STRING, &request.function,
         "Start at this function, wherever it was called", "PATTERNS"},
        {"callers", 'c', 0, G_OPTION_ARG_STRING, &request.callers,
         "Show who called this function, and who called them", "PATTERNS"},
        {"replay", 'r', 0, G_OPTION_ARG_NONE, &request.replay,
         "List the timeline's calls in order, with their durations", NULL},
        {"depth", 'd', 0, G_OPTION_ARG_INT, &request.depth,
         "Show this many levels; 0 is all (default: all, or 12 of callers)", "N"},
        {"min-duration", 0, 0, G_OPTION_ARG_STRING, &request.min_duration,
         "Leave out what took less than this, such as 1ms", "TIME"},
        TOP_OPTION(request.top, "the 100 largest"),
        THROUGH_OPTION(request.through),
        RAW_OPTION(request.raw),
        TABLE_OUTPUT_OPTIONS(request.format, request.output),
        {0},
    };
    int status = cli_parse_options(&tree_command, options, &argc, argv)
                     ? run_request(&request, argc, argv)
                     : CLI_MISUSE;
    g_free(request.by);
    g_strfreev(request.through);
    g_free(request.callers);
    g_free(request.function);
    g_free(request.min_duration);
    g_free(request.format);
    g_free(request.output);
    return status;
}

const struct cli_command tree_command = {
    .name = "tree",
    .arguments = "[TRACE]",
    .summary = "Show the call tree, a function's callers, or the calls in order",
    .details =
        PATTERNS_HELP "\n"
                      "Examples:\n"
                      "  fxtprof tree --depth 4\n"
                      "  fxtprof tree --by cpu --through 'std::*'\n"
                      "  fxtprof tree --callers 'hash_*'\n"
                      "  fxtprof tree --replay --function handle_request --min-duration 1ms\n",
    .run = run_tree,
};
