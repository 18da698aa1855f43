/* fxtprof merge: several traces as one timeline. */
#include <unistd.h>

#include "cli/convert/conversion.h"
#include "cli/cut/cut.h"
#include "formats/merge/merge.h"
#include "formats/util/note_list.h"
#include "fxt/file/output.h"
#include "fxt/file/scratch.h"
#include "protocol/quantity.h"

extern const struct cli_command merge_command;

struct merge_request {
    struct merge_input *inputs;
    unsigned count;
    char *output, *budget_text;
    uint64_t budget;
};

static bool write_to(struct merge *merge, int fd, GError **error)
{
    struct fxt_writer *writer = fxt_writer_new(fd);
    bool read = merge_write(merge, writer, error);
    int result = fxt_writer_close(writer);

    return read && (result == 0 || formats_fail_to_write(error, -result));
}

static void write_whole(struct merge *merge, const char *path, GError **error)
{
    struct fxt_output *output = fxt_output_open(path, error);

    if (output && write_to(merge, fxt_output_fd(output), error))
        fxt_output_commit(output, error);
    else if (output)
        fxt_output_discard(output);
}

static int cut_to_budget(const struct merge_request *request, int fd)
{
    g_autofree char *path = path_of_descriptor(fd);
    char *argv[] = {(char[]){"cut"},
                    (char[]){"--budget"},
                    request->budget_text,
                    (char[]){"-o"},
                    request->output,
                    path,
                    NULL};

    return cut_command.run((int)G_N_ELEMENTS(argv) - 1, argv);
}

static int merge_traces(const struct merge_request *request)
{
    g_autoptr(GPtrArray) notes = note_list_new();
    g_autoptr(GError) error = NULL;
    struct merge *merge =
        merge_new(request->inputs, request->count, notes, conversion_progress, &error);
    int scratch = -1;

    if (merge && merge_event_count(merge) <= request->budget)
        write_whole(merge, request->output, &error);
    else if (merge && (scratch = scratch_file_open(&error)) >= 0)
        write_to(merge, scratch, &error);
    g_clear_pointer(&merge, merge_free);

    int status = conversion_end(notes, error);
    if (scratch >= 0) {
        status = status == CLI_SUCCESS ? cut_to_budget(request, scratch) : status;
        close(scratch);
    }
    return status;
}

static bool parse_signed_duration(const char *text, int64_t *value)
{
    uint64_t size;

    text += strspn(text, " ");
    if (!quantity_parse_duration(text + (*text == '-' || *text == '+'), &size) || size > INT64_MAX)
        return false;
    *value = *text == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

static bool names_input(const struct merge_request *request, const char *name, unsigned index)
{
    g_autofree char *given = g_canonicalize_filename(name, NULL);
    g_autofree char *path = g_canonicalize_filename(request->inputs[index].path, NULL);

    return g_str_equal(given, path);
}

static bool apply_offset(struct merge_request *request, const char *option)
{
    const char *equals = strrchr(option, '=');
    g_autofree char *name = equals ? g_strndup(option, (size_t)(equals - option)) : NULL;
    bool applied = false;
    int64_t offset;

    if (!parse_signed_duration(equals ? equals + 1 : option, &offset)) {
        cli_misuse("--offset takes TRACE=TIME, such as b.fxt=-1.5ms, not '%s'", option);
        return false;
    }
    for (unsigned i = 0; i < request->count; i++) {
        if (name ? names_input(request, name, i) : i > 0) {
            request->inputs[i].offset = offset;
            request->inputs[i].has_offset = applied = true;
        }
    }
    if (!applied)
        cli_misuse("--offset %s is for none of the traces being merged", option);
    return applied;
}

static bool parse_request(struct merge_request *request, char **paths, char **offsets)
{
    if (request->count == 0 || !request->output) {
        cli_misuse("merge needs traces and an output: fxtprof merge A B -o OUT");
        return false;
    }
    if (g_str_equal(request->output, "-") && isatty(STDOUT_FILENO)) {
        cli_misuse("a trace is not for a terminal; name a file with -o");
        return false;
    }
    for (unsigned i = 0; i < request->count; i++) {
        request->inputs[i].path = paths[i];
        if (conversion_overwrites_input(request->output, paths[i]))
            return false;
    }
    for (; offsets && *offsets; offsets++)
        if (!apply_offset(request, *offsets))
            return false;
    return parse_budget(request->budget_text, &request->budget);
}

static int run_merge(int argc, char **argv)
{
    g_autofree char *output = NULL, *budget = NULL;
    g_auto(GStrv) offsets = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the FXT trace to this file",
         "OUT"},
        {"offset", 0, 0, G_OPTION_ARG_STRING_ARRAY, &offsets,
         "Add TIME, which may be negative, to this trace, or to all but the first", "[TRACE=]TIME"},
        {"budget", 'b', 0, G_OPTION_ARG_STRING, &budget,
         "Keep at most this many events, or all; the shortest slices go first (" DEFAULT_BUDGET ")",
         "N"},
        {0},
    };
    if (!cli_parse_options(&merge_command, options, &argc, argv))
        return CLI_MISUSE;

    struct merge_input *inputs = g_new0(struct merge_input, (size_t)argc);
    struct merge_request request = {inputs, (unsigned)argc - 1, output,
                                    budget ? budget : (char[]){DEFAULT_BUDGET}, 0};
    int status = parse_request(&request, argv + 1, offsets) ? merge_traces(&request) : CLI_MISUSE;
    g_free(inputs);
    return status;
}

const struct cli_command merge_command = {
    .name = "merge",
    .arguments = "TRACE... -o OUT",
    .summary = "Join FXT, trace.dat and CTF traces into one timeline",
    .details = "Traces of one machine share its clock; others are aligned by the wall clock. The\n"
               "profiles are added up, whatever the budget leaves of the timeline.\n",
    .run = run_merge,
};
