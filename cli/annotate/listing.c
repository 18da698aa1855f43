#include "cli/annotate/listing.h"

#include <inttypes.h>

#include "cli/annotate/source_file.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum { HOT_PERCENT = 10 }; /* of the function's samples */

static const struct margin_column {
    const char *heading;
    int width;
    enum cost_kind shown_with;                  /* the column is there if the function has these */
    struct number_text (*text)(uint64_t value); /* NULL for a share of the samples */
} COLUMNS[COST_KINDS] = {
    [COST_SELF_SAMPLES] = {"self", 6, COST_SAMPLES, NULL},
    [COST_SAMPLES] = {"callees", 7, COST_SAMPLES, NULL},
    [COST_ALLOCATIONS] = {"allocations", 13, COST_ALLOCATIONS, count_text},
    [COST_BYTES] = {"bytes", 9, COST_ALLOCATIONS, bytes_text},
    [COST_WAITS] = {"waits", 11, COST_WAITS, count_text},
    [COST_WAIT_NS] = {"waited", 8, COST_WAITS, duration_text},
};

struct listing {
    const struct function_cost *function;
    const struct listing_options *options;
    int widths[COST_KINDS];
};

static const uint64_t NO_COSTS[COST_KINDS];

static const struct line_cost *cost_at(const struct listing *listing, unsigned index)
{
    return listing->function->lines->pdata[index];
}

static char *cell_text(const struct listing *listing, const uint64_t *costs, enum cost_kind kind)
{
    const uint64_t value = costs[kind] - (kind == COST_SAMPLES ? costs[COST_SELF_SAMPLES] : 0);

    if (value == 0)
        return g_strdup("");
    if (COLUMNS[kind].text)
        return g_strdup(COLUMNS[kind].text(value).text);
    return g_strdup_printf("%.1f%%", percent_of(value, listing->options->all_samples));
}

static const char *heading_of(const struct listing *listing, enum cost_kind kind)
{
    return listing->options->is_narrow && kind == COST_ALLOCATIONS ? "allocs"
                                                                   : COLUMNS[kind].heading;
}

static int width_of(const struct listing *listing, enum cost_kind kind)
{
    if (!listing->options->is_narrow)
        return COLUMNS[kind].width;
    unsigned width = text_width(heading_of(listing, kind));
    for (unsigned i = 0; i < listing->function->lines->len; i++) {
        g_autofree char *cell = cell_text(listing, cost_at(listing, i)->costs, kind);
        width = MAX(width, text_width(cell));
    }
    return (int)width;
}

/* With NULL costs it prints the headings. */
static void print_row(const struct listing *listing, const uint64_t *costs, const char *number,
                      const char *text)
{
    FILE *stream = listing->options->stream;
    const uint64_t *whole = listing->function->costs;
    g_autoptr(GString) row = g_string_new(NULL);

    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        if (whole[COLUMNS[kind].shown_with] == 0)
            continue;
        g_autofree char *cell =
            costs ? cell_text(listing, costs, kind) : g_strdup(heading_of(listing, kind));
        g_string_append_printf(row, "%*s%s  ",
                               MAX(listing->widths[kind] - (int)text_width(cell), 0), "", cell);
    }
    g_string_append_printf(row, "%5s%s%s", number, *text ? "  " : "", text);
    const bool is_hot =
        costs && percent_of(costs[COST_SAMPLES], whole[COST_SAMPLES]) >= (double)HOT_PERCENT;
    const enum cli_style style = !costs ? CLI_BOLD : is_hot ? CLI_RED : CLI_PLAIN;
    fprintf(stream, "%s%s%s\n", cli_style(stream, style), row->str, cli_style(stream, CLI_PLAIN));
}

static void print_line(const struct listing *listing, const struct source_file *source,
                       uint32_t line, const uint64_t *costs)
{
    g_autofree char *number = g_strdup_printf("%" PRIu32, line);

    print_row(listing, costs, number,
              source && line <= source->lines->len ? source->lines->pdata[line - 1] : "");
}

/* Prints the lines from `first` up to `end`, which have no costs, without the middle if they are
 * many. */
static void print_gap(const struct listing *listing, const struct source_file *source,
                      uint32_t first, uint32_t end)
{
    const uint64_t context = listing->options->context;

    for (uint32_t line = first; line < end; line++) {
        if (line - first == context && end - line > context + 1) {
            g_autofree char *text =
                g_strdup_printf("… %s", counted(end - line - context, "line").text);
            print_row(listing, NO_COSTS, "", text);
            line = end - (uint32_t)context - 1;
        } else {
            print_line(listing, source, line, NO_COSTS);
        }
    }
}

/* Returns NULL after saying why, if the file cannot be read or cannot be the one that was built. */
static struct source_file *open_source(const struct listing *listing, const struct line_cost *last)
{
    const struct listing_options *options = listing->options;
    g_autoptr(GError) error = NULL;
    struct source_file *source = source_file_read(last->file, options->source_folders, &error);

    if (!source) {
        text_paragraph(options->stream, CLI_YELLOW, "Note",
                       "%s; --source-dir names a folder that has it", error->message);
    } else if (last->line > source->lines->len) {
        text_paragraph(options->stream, CLI_YELLOW, "Note",
                       "%s has no line %" PRIu32 ", so it is not the source that was built",
                       source->path, last->line);
        g_clear_pointer(&source, source_file_free);
    } else {
        text_paragraph(options->stream, CLI_BOLD, "Source", "%s", source->path);
        if (options->recorded_ns && source->modified_ns > options->recorded_ns)
            text_paragraph(options->stream, CLI_YELLOW, "Note",
                           "the file is newer than the recording, so its lines may have moved");
    }
    return source;
}

/* Prints the costs from `first` up to `end`, which are of one file. */
static bool print_file(const struct listing *listing, unsigned first, unsigned end)
{
    struct source_file *source = open_source(listing, cost_at(listing, end - 1));
    struct line_range range = {cost_at(listing, first)->line, cost_at(listing, end - 1)->line};
    const bool has_source = source;

    if (source)
        range = source_file_function(source, listing->function->name, range);
    print_row(listing, NULL, "line", "");
    for (unsigned i = first; i < end; i++) {
        const struct line_cost *cost = cost_at(listing, i);
        if (source)
            print_gap(listing, source, range.first, cost->line);
        print_line(listing, source, cost->line, cost->costs);
        range.first = cost->line + 1;
    }
    if (source)
        print_gap(listing, source, range.first, range.last + 1);
    source_file_free(source);
    return has_source;
}

static void print_unplaced(const struct listing *listing, const struct line_cost *cost)
{
    const struct function_cost *function = listing->function;

    if (function->definition) {
        g_autofree char *file = g_path_get_basename(function->definition->file);
        g_autofree char *printable = cli_printable(file);
        g_autofree char *text = g_strdup_printf(
            "(at lines that were not recorded; the definition is at %s:%" PRIu32 ")", printable,
            function->definition->line);
        if (function->lines->len == 1)
            print_row(listing, NULL, "line", "");
        print_row(listing, cost->costs, "?", text);
        return;
    }
    if (function->lines->len == 1) {
        text_paragraph(
            listing->options->stream, CLI_YELLOW, "Note",
            "the trace has no lines for it. If %s lacks debug information, build it with "
            "-g, or install its debug package and run `fxtprof symbolize`.",
            function->module ? function->module : "its module");
        print_row(listing, NULL, "line", "");
    }
    print_row(listing, cost->costs, "?", "(at lines that were not recorded)");
}

bool listing_print(const struct function_cost *function, const struct listing_options *options)
{
    struct listing listing = {function, options};
    const uint64_t *costs = function->costs;
    bool has_source = function->definition && function->lines->len == 1;

    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        listing.widths[kind] = width_of(&listing, kind);
    text_heading(options->stream, function->label);
    if (costs[COST_SAMPLES])
        text_paragraph(options->stream, CLI_BOLD, "CPU", "%.1f%% self, %.1f%% total, from %s",
                       percent_of(costs[COST_SELF_SAMPLES], options->all_samples),
                       percent_of(costs[COST_SAMPLES], options->all_samples),
                       counted(costs[COST_SAMPLES], "sample").text);
    for (unsigned first = 0, end = 0; first < function->lines->len; first = end) {
        while (end < function->lines->len &&
               cost_at(&listing, end)->file == cost_at(&listing, first)->file)
            end++;
        if (cost_at(&listing, first)->file)
            has_source |= print_file(&listing, first, end);
        else
            print_unplaced(&listing, cost_at(&listing, first));
    }
    return has_source;
}
