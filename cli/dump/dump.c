/* fxtprof dump: every record as a line of text. */
#include <inttypes.h>

#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/dump/record_text.h"
#include "cli/term/terminal.h"

extern const struct cli_command dump_command;

static int dump_records(struct fxt_reader *reader, FILE *stream)
{
    const char *dim = cli_style(stream, CLI_DIM), *plain = cli_style(stream, CLI_PLAIN);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    const struct fxt_record *record;
    /* The lines themselves show progress, and a pager must not be written over. */
    if (stream == stdout)
        fxt_reader_on_progress(reader, NULL);
    while (!ferror(stream) && (record = fxt_reader_next(reader, &error))) {
        g_string_truncate(line, 0);
        append_record_text(line, record);
        fprintf(stream, "%s%10" PRIu64 "%s  %s\n", dim, fxt_reader_offset(reader), plain,
                line->str);
    }
    return error ? cli_fail_with(error) : CLI_SUCCESS;
}

static int run_dump(int argc, char **argv)
{
    g_autofree char *output_path = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to this file", "FILE"},
        {0},
    };
    if (!cli_parse_options(&dump_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(output_path, path))
        return CLI_MISUSE;

    struct fxt_reader *reader = cli_open_trace(path);
    struct cli_text_output output;
    int status = CLI_FAILURE;
    if (reader && cli_open_text_output(&output, output_path))
        status = cli_close_text_output(&output, dump_records(reader, output.stream));
    cli_close_trace(reader);
    return status;
}

const struct cli_command dump_command = {
    .name = "dump",
    .arguments = "[TRACE]",
    .summary = "Print every record of a trace as a line of text",
    .details = "Each line starts with the record's offset in bytes. Times are nanoseconds.\n",
    .run = run_dump,
};
