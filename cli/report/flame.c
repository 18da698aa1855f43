/* fxtprof flame: a flame graph of time, samples, waits or memory. */
#include <inttypes.h>
#include <unistd.h>

#include "analysis/views/corrected.h"
#include "analysis/views/cpu_usage.h"
#include "analysis/views/leaks.h"
#include "analysis/views/through.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/patterns.h"
#include "cli/common/profile_input.h"
#include "cli/report/flame_svg.h"
#include "cli/report/report_header.h"
#include "cli/term/terminal.h"

extern const struct cli_command flame_command;

enum { WARM = 26, COOL = 212, GREEN = 140 };
enum { SVG, FOLDED };

/* Stacks share no outer frames from the bottom up, so deep ones would make a huge tree. */
enum { BOTTOM_UP_LEVELS = 128 };

static const struct measure {
    const char *name, *title, *counted;
    struct number_text (*weight_text)(uint64_t weight);
    unsigned hue;
    enum call_tree_weight weight; /* not used for time and cpu */
} MEASURES[] =
    {
        {"time", "Time", "call", duration_text, WARM, 0},
        {"cpu", "CPU time", "sample", duration_text, WARM, 0},
        {"lock", "Waits for locks", "wait", duration_text, COOL, WEIGHT_CONTENTION},
        {"condition", "Waits for conditions", "wait", duration_text, COOL, WEIGHT_OTHER_WAITS},
        {"io", "I/O, sleeps and polls", "call", duration_text, COOL, WEIGHT_IO},
        {"heap", "Bytes allocated", "allocation", bytes_text, GREEN, WEIGHT_BYTES_ALLOCATED},
        {"allocations", "Allocations", NULL, count_text, GREEN, WEIGHT_ALLOCATIONS},
        {"peak", "Heap at its peak", "block", bytes_text, GREEN, WEIGHT_BYTES_AT_PEAK},
        {"leaked", "Heap never freed", "block", bytes_text, GREEN, WEIGHT_BYTES_LEAKED},
        {"mmap", "Anonymous memory mapped", "mapping", bytes_text, GREEN, WEIGHT_BYTES_MAPPED},
},
  *const TIME = &MEASURES[0], *const CPU = &MEASURES[1];

struct flame_request {
    char *by, *function, *format, *output, **through;
    gboolean raw, bottom_up, all_frames;
};

static bool is_of_heap(const struct measure *measure)
{
    return measure->weight >= WEIGHT_BYTES_ALLOCATED && measure->weight <= WEIGHT_BYTES_LEAKED;
}

/* One line for each stack, outermost frame first, with the weight of its innermost alone. */
static void write_folded(const GArray *tree, FILE *stream)
{
    g_autoptr(GString) path = g_string_new(NULL);
    size_t *path_lengths = g_new0(size_t, tree->len);
    for (uint32_t i = 0; (i = call_tree_next(tree, i, false)) && !ferror(stream);) {
        const struct call_tree_node *node = call_tree_node(tree, i);
        g_autofree char *name = g_strdelimit(cli_printable(node->label), ";", ':');
        g_string_truncate(path, path_lengths[node->parent]);
        g_string_append_printf(path, "%s%s", node->parent ? ";" : "", name);
        path_lengths[i] = path->len;
        if (node->self)
            fprintf(stream, "%s %" PRIu64 "\n", path->str, node->self);
    }
    g_free(path_lengths);
}

static void write_svg(const GArray *tree, const struct profile *profile,
                      const struct measure *measure, bool bottom_up, const char *path, FILE *stream)
{
    const bool is_of_leaks = measure->weight == WEIGHT_BYTES_LEAKED;
    g_autofree char *doubt = is_of_leaks ? leaks_describe_doubt(profile) : NULL;
    g_autofree char *title = g_strdup_printf(
        "%s%s: %s", is_of_leaks && leaks_are_live(profile) ? "Heap still live" : measure->title,
        bottom_up ? ", bottom-up" : "", measure->weight_text(call_tree_node(tree, 0)->total).text);
    g_autoptr(GString) subtitle = g_string_new(profile->run.command ? profile->run.command : path);
    if (measure == TIME && profile_has_corrections(profile))
        g_string_append(subtitle, " · corrected for the hooks' cost");
    if (is_of_heap(measure) && profile->run.heap_sample_bytes)
        g_string_append(subtitle, " · estimates from sampling");
    if (doubt)
        g_string_append_printf(subtitle, " · %s", doubt);
    if (measure == CPU)
        g_string_append_printf(subtitle, " · %s%s",
                               counted(call_tree_node(tree, 0)->count, "sample").text,
                               profile->run.samples_omit_kernel ? ", none of the kernel" : "");
    if (profile->run.window_only)
        g_string_append(subtitle, " · only a window of the run");
    struct flame_style style = {title, subtitle->str, measure->counted, measure->weight_text,
                                measure->hue};
    flame_write_svg(tree, &style, stream);
}

/* Returns NULL after printing why. */
static GArray *build_tree(const struct profile *profile, const struct flame_request *request,
                          const struct measure *measure)
{
    const GArray *rows = measure == TIME ? profile->functions : profile->frames;
    g_autofree bool *chosen =
        request->function ? choose_functions(profile, rows, "--function", request->function) : NULL;
    if (request->function && !chosen)
        return NULL;
    g_autoptr(GArray) tree = measure == TIME  ? call_tree_of_calls(profile, chosen)
                             : measure == CPU ? call_tree_of_samples(profile, chosen)
                                              : call_tree_of_stacks(profile, measure->weight);
    return request->bottom_up ? call_tree_bottom_up(tree, BOTTOM_UP_LEVELS)
                              : g_steal_pointer(&tree);
}

static int draw(const struct profile *profile, const struct flame_request *request,
                const struct measure *measure, int format, const char *path)
{
    g_autoptr(GArray) tree = build_tree(profile, request, measure);
    if (!tree)
        return CLI_FAILURE;
    call_tree_add_up(tree);
    if (call_tree_node(tree, 0)->total == 0)
        return cli_fail("%s has nothing to draw for --by %s%s", path, measure->name,
                        measure == TIME && profile->nodes->len ? "; try --raw" : "");

    report_header_warn(profile, path);
    if (format == FOLDED && is_of_heap(measure))
        report_header_warn_of_estimates(profile, path);
    if (format == FOLDED && measure->weight == WEIGHT_BYTES_LEAKED)
        report_header_warn_of_leaks(profile, path);
    struct cli_text_output output;
    if (!cli_open_text_output(&output, request->output))
        return CLI_FAILURE;
    if (format == SVG)
        write_svg(tree, profile, measure, request->bottom_up, path, output.stream);
    else
        write_folded(tree, output.stream);
    return cli_close_text_output(&output, CLI_SUCCESS);
}

static const struct measure *parse_measure(const char *name)
{
    const char *names[G_N_ELEMENTS(MEASURES) + 1] = {NULL};
    for (unsigned i = 0; i < G_N_ELEMENTS(MEASURES); i++)
        names[i] = MEASURES[i].name;
    int choice = name ? cli_parse_choice("--by", name, names) : 0;
    return choice < 0 ? NULL : &MEASURES[choice];
}

static int parse_format(const struct flame_request *request)
{
    if (request->format)
        return cli_parse_choice("--format", request->format,
                                (const char *[]){"svg", "folded", NULL});
    return request->output && g_str_has_suffix(request->output, ".folded") ? FOLDED : SVG;
}

/* "run.fxt" gives "run-time.svg", in the current folder. */
static char *picture_name(const char *path, const struct measure *measure)
{
    g_autofree char *stem = g_path_get_basename(strcmp(path, "-") == 0 ? "flame" : path);
    char *extension = g_strrstr(stem, ".fxt");
    if (extension)
        *extension = '\0';
    return g_strdup_printf("%s-%s.svg", stem, measure->name);
}

static int run_request(struct flame_request *request, int argc, char **argv)
{
    const struct measure *measure = parse_measure(request->by);
    int format = parse_format(request);
    if (!measure || format < 0)
        return CLI_MISUSE;
    if (request->function && measure != TIME && measure != CPU)
        return cli_misuse("--function goes only with --by time or cpu");
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path)
        return CLI_MISUSE;
    if (cli_overwrites_input(request->output, path))
        return CLI_MISUSE;
    struct profile *profile = cli_see_through(cli_load_profile(path, request->raw),
                                              request->through, THROUGH_FRAMES_AND_PATHS);
    if (!profile)
        return CLI_FAILURE;
    if (!request->by && profile_prefers_samples(profile))
        measure = CPU;
    if (format == SVG && !request->all_frames)
        profile = profile_see_through_libraries(profile);

    bool names_itself = !request->output && format == SVG && isatty(STDOUT_FILENO);
    if (names_itself)
        request->output = picture_name(path, measure);
    int status = names_itself && cli_overwrites_input(request->output, path)
                     ? CLI_MISUSE
                     : draw(profile, request, measure, format, path);
    if (status == CLI_SUCCESS && names_itself)
        cli_note("wrote %s; open it in a browser", request->output);
    profile_free(profile);
    return status;
}

static int run_flame(int argc, char **argv)
{
    struct flame_request request = {0};
    const GOptionEntry options[] = {
        {"by", 'b', 0, G_OPTION_ARG_STRING, &request.by,
         "What width stands for: time (default); cpu (from samples; default without calls); lock "
         "or condition waits; io; heap (bytes allocated), allocations, peak or leaked; "
         "mmap (anonymous bytes mapped)",
         "MEASURE"},
        {"function", 0, 0, G_OPTION_ARG_STRING, &request.function,
         "Start at this function, wherever it was called", "PATTERNS"},
        {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &request.bottom_up,
         "Start at the innermost functions, with their callers after them", NULL},
        THROUGH_OPTION(request.through),
        ALL_FRAMES_OPTION(request.all_frames),
        RAW_OPTION(request.raw),
        {"format", 'f', 0, G_OPTION_ARG_STRING, &request.format,
         "svg, or folded stacks (default: svg, unless FILE ends in .folded)", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "Write to this file", "FILE"},
        {0},
    };
    int status = cli_parse_options(&flame_command, options, &argc, argv)
                     ? run_request(&request, argc, argv)
                     : CLI_MISUSE;
    g_strfreev(request.through);
    g_free(request.by);
    g_free(request.function);
    g_free(request.format);
    g_free(request.output);
    return status;
}

const struct cli_command flame_command = {
    .name = "flame",
    .arguments = "[TRACE]",
    .summary = "Draw a flame graph of time, samples, waits or memory",
    .details = "Without -o it goes to standard output, or, if that is a terminal, to a file named\n"
               "after the trace. Folded stacks count nanoseconds, bytes or allocations.\n"
               "\n" PATTERNS_HELP,
    .run = run_flame,
};
